import pytest

from ownerfactor.base.levels import DAY, FREE, HOUR, MINUTE, OWNER, Span
from ownerfactor.desktop.ad.assess import findings
from ownerfactor.desktop.history import recorder
from ownerfactor.desktop.history.reader import read_history
from ownerfactor.desktop.history.store import merge_history
from tests.desktop.history.helpers import same_rows, set_aside, stored_rows
from tests.fake_machine import NOON

YEAR = 365 * DAY


def history_end(machine):
    with read_history(machine.state_dir) as history:
        return history.end


@pytest.fixture
def past(machine):
    """Over a year of history with detail at every resolution. Returns a check that it is whole."""
    starts = [NOON - days * DAY for days in (400, 200, 100, 13, 1)]
    spans = []
    for start, end in zip(starts, [*starts[1:], NOON], strict=True):
        spans += [Span(start, start + 70, OWNER), Span(start + 70, end, FREE)]
    merge_history(machine.state_dir, spans)

    def rows():
        return [v for s in starts[:-1] for v in stored_rows(machine.state_dir, s, s + HOUR)[1:]]

    before = rows()
    return lambda: same_rows(rows(), before)


def test_a_step_back_keeps_every_sample_and_catches_up(machine):
    sampler = machine.sampler()
    machine.record(sampler, 20)
    machine.wall -= 700
    machine.record(sampler, 2, owner=True)
    assert machine.seconds() == (1200, 60, 0)
    assert findings(machine.state_dir, history_end(machine))["OwnerFactorStatus"] == "learning"
    machine.record(sampler, 28, owner=True)
    assert history_end(machine) == machine.wall
    assert machine.seconds() == (1200, 30 * 60 - 700, 0)


def test_samples_taken_in_1970_get_their_true_dates_when_the_clock_is_set(machine, past):
    machine.session(5)
    machine.reboot(off_for=HOUR)
    error, machine.wall = machine.wall - 30, 30
    sampler = machine.sampler()
    machine.record(sampler, 10, owner=True)
    assert history_end(machine) == NOON + 300
    machine.wall += error
    machine.record(sampler, 1)
    assert machine.seconds(NOON) == (360, 600, HOUR)
    assert history_end(machine) == machine.wall
    assert past()


def test_a_clock_that_is_weeks_behind_cannot_move_or_overwrite_history(machine, past):
    machine.session(5)
    machine.wall -= 20 * DAY
    sampler = machine.sampler()
    machine.record(sampler, 3, owner=True)
    machine.wall += 20 * DAY
    machine.record(sampler, 1)
    assert machine.seconds(NOON) == (360, 180, 0)
    assert past()


@pytest.mark.parametrize("ahead", [3 * DAY, YEAR, 3 * YEAR, 70 * YEAR])
def test_a_run_far_in_the_future_erases_nothing_and_is_set_aside(machine, past, monkeypatch, ahead):
    monkeypatch.setattr(recorder, "RECORDS_A_SNAPSHOT", 8)  # snapshots under the wrong clock too
    machine.session(5)
    machine.reboot(off_for=HOUR)
    machine.wall += ahead
    machine.session(20, owner=True)
    machine.wall -= ahead
    machine.reboot(off_for=HOUR)
    machine.session(5)
    assert machine.seconds(NOON)[:2] == (600, 0)
    assert set_aside(machine.state_dir) == (0, 1200)
    assert history_end(machine) == machine.wall
    assert past()


def test_a_jump_ahead_and_back_within_one_run(machine, past):
    sampler = machine.sampler()
    for step, owner in ((0, False), (YEAR, True), (-YEAR, False)):
        machine.wall += step
        machine.record(sampler, 5, owner)
    assert machine.seconds(NOON) == (600, 0, 0)
    assert machine.seconds(NOON + 300, NOON + 600) == (0, 0, 0)
    assert set_aside(machine.state_dir) == (0, 300)
    assert past()


def test_a_first_ever_run_in_the_future_is_set_aside(machine):
    machine.wall += YEAR
    machine.session(5, owner=True)
    machine.wall -= YEAR
    machine.session(5)
    assert machine.seconds(NOON, NOON + 600) == (300, 0, 0)
    assert set_aside(machine.state_dir) == (0, 300)


def test_a_hundred_days_off_are_off_and_recording_carries_on(machine):
    machine.session(5)
    machine.reboot(off_for=100 * DAY)
    machine.session(5)
    assert machine.seconds() == (600, 0, 100 * DAY)
    ad = findings(machine.state_dir, int(machine.wall))
    assert ad["OwnerCoverage30d"] == pytest.approx(300 / (30 * DAY), abs=1e-6)


def test_sleep_is_off(machine):
    sampler = machine.sampler()
    machine.record(sampler, 2)
    machine.sleep(8 * HOUR)
    machine.record(sampler, 2)
    assert machine.seconds() == (240, 0, 8 * HOUR)


def test_running_without_a_sampler_is_unknown(machine):
    machine.session(2)
    machine.run(HOUR)
    machine.session(2)
    assert machine.seconds() == (240, 0, 0)
    assert history_end(machine) == machine.wall


def test_a_stalled_sampler_does_not_vouch_for_the_stall(machine):
    sampler = machine.sampler()
    machine.run(HOUR)
    machine.record(sampler, 1)
    assert machine.seconds() == (MINUTE, 0, 0)


def test_the_time_between_an_import_and_the_last_boot_is_not_called_off(machine):
    merge_history(machine.state_dir, [Span(NOON - 9 * DAY, NOON - 8 * DAY, FREE)])
    machine.session(1)
    assert machine.seconds() == (DAY + 60, 0, 0)


def test_two_starts_within_one_second(machine):
    machine.session(1)
    for _ in range(2):
        sampler = machine.sampler()
        machine.run(0.3)
        sampler.sample()
        assert sampler.close()
    machine.session(1)
    assert machine.seconds() == (120, 0, 0)


def test_the_interval_changes_without_migration(machine):
    for interval in (1, 300, 7, 60):
        sampler = machine.sampler(OWNERFACTOR_INTERVAL=interval, OWNERFACTOR_LOAD_THRESHOLD=99)
        machine.record(sampler, 3)
    assert machine.seconds() == (3 * 368, 0, 0)
