"""What each of the owner's requests does to the history and to the ad."""

import errno
import os
import time

import classad2
import pytest

from ownerfactor.base.errors import NoHistory
from ownerfactor.base.levels import DAY, FOR_EVER, FREE, HOUR, MINUTE, OWNER, Span
from ownerfactor.condor.classad import plain
from ownerfactor.desktop.ad.assess import assess
from ownerfactor.desktop.history.journal import Journal
from ownerfactor.desktop.history.store import merge_history
from ownerfactor.desktop.owner.choices import CHOICES_DIR, Choices
from ownerfactor.desktop.owner.controls import carry_out
from ownerfactor.desktop.owner.requests import Refusal, Request
from tests.fake_machine import NOON


@pytest.fixture(autouse=True)
def the_machines_clock(machine, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: machine.wall)


def live(machine, name):
    text = (machine.state_dir / "live.ad").read_text().partition("\n")[2].strip()
    value = classad2.parseOne(text.replace("time()", str(int(machine.wall)))).get(name)
    value = value.eval() if isinstance(value, classad2.ExprTree) else value
    return None if value is classad2.Value.Undefined else value


def give_a_month(machine):
    days = range(NOON - 30 * DAY, NOON, DAY)
    visits = ((Span(t, t + HOUR, OWNER), Span(t + HOUR, t + DAY, FREE)) for t in days)
    merge_history(machine.state_dir, [span for day in visits for span in day])


def test_a_pause_is_unknown_and_ends_by_itself(machine, sampler, mine):
    machine.record(sampler, 10)
    assert "paused until" in mine("pause", HOUR)
    machine.record(sampler, 60, owner=True)
    machine.record(sampler, 5)
    sampler.close()
    assert machine.seconds() == (15 * MINUTE, 0, 0)


@pytest.mark.parametrize("request_", [Request("pause", 2 * HOUR), Request("opt-out")])
def test_not_even_a_shutdown_is_recorded_meanwhile(machine, sampler, mine, request_):
    machine.record(sampler, 10)
    mine(*request_)
    sampler.close()
    machine.reboot(off_for=HOUR)
    machine.session(10, owner=True)
    machine.reboot(off_for=DAY)
    later = machine.sampler()
    carry_out(Request("opt-in"), later, is_owner=True)
    machine.record(later, 5)
    later.close()
    assert machine.seconds() == (15 * MINUTE, 0, 0)


@pytest.mark.parametrize("request_", [Request("pause", HOUR), Request("opt-out")])
def test_a_stopped_machine_tells_what_a_new_one_does(machine, sampler, mine, request_):
    new = plain(assess(machine.state_dir))
    give_a_month(machine)
    machine.record(sampler, 2)
    assert plain(assess(machine.state_dir))["OwnerFactor"] > 0.9
    mine(*request_)
    assert plain(assess(machine.state_dir)) == new
    assert (live(machine, "OwnerFactorStatus"), live(machine, "OwnerFactor")) == ("learning", 0.5)
    machine.record(sampler, 1, owner=True)
    assert live(machine, "OwnerFreeChance4h") is live(machine, "OwnerFactor30d") is None
    assert live(machine, "OwnerPresent") is True and live(machine, "OwnerLoad") > 1.9


def test_a_pause_does_not_hide_a_dead_sampler_for_ever(machine, sampler, mine):
    machine.record(sampler, 2)
    mine("pause", HOUR)
    machine.run(2 * HOUR)
    assert assess(machine.state_dir)["OwnerFactorStatus"] == "stale"


def test_only_opting_in_ends_an_opt_out(machine, sampler, mine):
    mine("opt-out")
    with pytest.raises(Refusal, match="opt-in"):
        mine("resume")
    assert "opted out" in mine("pause", 60)
    machine.record(sampler, 5)
    assert "opted out" in mine("erase")
    assert mine("opt-in") == "Recording is on."


@pytest.mark.parametrize("content", [b"", b"\xff{", b"[1]", b'{"paused_until": 1e999}'])
def test_damaged_choices_count_as_an_opt_out(machine, sampler, mine, content):
    (machine.root / CHOICES_DIR.relative_to("/") / "choices.json").write_bytes(content)
    assert sampler.choices().opted_out and sampler.choices().stops == ((0, FOR_EVER),)
    assert mine("opt-in") == "Recording is on."


def test_erase_takes_the_samples_that_wait_too(machine, sampler, mine, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    give_a_month(machine)
    machine.record(sampler, 10, owner=True)
    assert "OwnerFactor30d" in assess(machine.state_dir)
    with monkeypatch.context() as disk:
        disk.setattr(Journal, "append", full)
        machine.record(sampler, 10, owner=True)
    assert mine("erase") == "The history is erased. Recording is on."
    assert sum(path.stat().st_size for path in machine.state_dir.iterdir()) < 2000
    assert live(machine, "OwnerFactor") == 0.5 and live(machine, "OwnerFactor30d") is None
    machine.record(sampler, 5)
    sampler.close()
    assert machine.seconds() == (5 * MINUTE, 0, 0)


def test_after_opting_out_and_erasing_no_history_comes_back(machine, sampler, mine):
    machine.record(sampler, 5)
    mine("opt-out")
    mine("erase")
    for _ in range(50):
        machine.run(HOUR)
        sampler.sample()
    sampler.close()
    with pytest.raises(NoHistory):
        machine.seconds()


@pytest.mark.parametrize("opted_out", [False, True])
def test_history_is_dropped_when_it_is_older_than_keep(machine, opted_out):
    give_a_month(machine)
    sampler = machine.sampler(OWNERFACTOR_KEEP="1 week")
    sampler.choose(Choices(opted_out))
    for hours in range(3 * 24):
        machine.run(HOUR)
        sampler.sample()
        if hours % 12 == 0:
            assert machine.seconds(end=int(machine.wall) - 8 * DAY - 2 * HOUR) == (0, 0, 0)
    assert machine.seconds(NOON - 3 * DAY, NOON) == (69 * HOUR, 3 * HOUR, 0)


def test_a_short_keep_does_not_learn_for_ever(machine):
    give_a_month(machine)
    machine.record(machine.sampler(OWNERFACTOR_KEEP="3d"), 2)
    assert assess(machine.state_dir)["OwnerFactorStatus"] == "ok"


def test_keep_free_ends_with_no_sampler_and_is_not_presence(machine, sampler, mine):
    assert "kept free of jobs until" in mine("keep-free")
    machine.record(sampler, 10)
    sampler.close()
    assert machine.seconds() == (10 * MINUTE, 0, 0)
    machine.run(169 * MINUTE)
    assert live(machine, "OwnerKeepFree") is True
    machine.run(MINUTE)
    assert not live(machine, "OwnerKeepFree")


def test_someone_at_the_screen_has_a_limit_and_cannot_undo_the_owner(machine, sampler, mine):
    def at_the_screen(seconds):
        carry_out(Request("keep-free", seconds), sampler, is_owner=False)
        return sampler.choices().free_until - NOON

    assert at_the_screen(None) == 2 * HOUR
    with pytest.raises(Refusal, match="at most 2 hours"):
        at_the_screen(2 * HOUR + 1)
    mine("keep-free", DAY)
    assert at_the_screen(0) == DAY
    assert mine("keep-free", 0) == "Jobs may run on this computer."


def test_keep_free_is_refused_where_it_would_do_nothing(machine):
    with pytest.raises(Refusal, match="not set up"):
        carry_out(Request("keep-free"), machine.sampler(), is_owner=True)
