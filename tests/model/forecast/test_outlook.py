import random
from itertools import pairwise

import pytest

from ownerfactor.base.levels import DAY, FREE, HOUR, MINUTE, OFF, OWNER, QUARTER, Span
from ownerfactor.desktop.history.store import merge_history
from ownerfactor.model.forecast.clock import wall_clock
from tests.model.forecast.machines import at, berlin, nine_to_five, outlook_at, spans_of

# Summer time starts on 2024-03-31, a Sunday.
START, END = "2024-02-05", "2024-04-08"


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    state_dir = tmp_path_factory.mktemp("office")
    merge_history(state_dir, spans_of(nine_to_five, START, END))
    return state_dir


def outlook_after(state_dir, spans):
    merge_history(state_dir, spans)
    return outlook_at(state_dir, spans[-1].end)


def test_friday_evening_is_safe_and_monday_morning_is_not(office):
    friday = outlook_at(office, "2024-03-22 18:00").chances
    assert friday[8] > 0.95
    assert friday[24] > 7 / 8  # what six quiet Saturdays are worth by Laplace's rule
    monday = outlook_at(office, "2024-03-25 07:00").chances
    assert monday[1] > 0.9
    assert monday[4] < 0.25


def test_the_owner_is_expected_by_the_wall_clock_after_summer_time_starts(office):
    monday = outlook_at(office, "2024-04-01 06:00")
    assert monday.chance(3 * HOUR) > 0.9
    assert monday.chance(3 * HOUR + 2 * QUARTER) < 0.35


def test_a_forecast_across_the_change_of_clocks_counts_real_hours(tmp_path):
    daily = spans_of(lambda local: OWNER if local.hour == 9 else FREE, START, "2024-03-30 21:00")
    saturday = outlook_after(tmp_path, daily)
    assert saturday.chance(11 * HOUR) > 0.8
    assert saturday.chance(11 * HOUR + 2 * QUARTER) < 0.35


@pytest.mark.parametrize("day", ["2024-03-25", "2024-10-21"])
def test_the_wall_clock_follows_the_zone_in_every_quarter(day):
    times = range(at(day), at(day) + 10 * DAY, QUARTER)
    walls = wall_clock(times[0], len(times), berlin)
    assert walls[0] % (7 * 96) == 0
    assert [w - walls[0] for w in walls] == [
        (t + berlin(t) - times[0] - berlin(times[0])) // QUARTER for t in times
    ]


def test_the_chance_is_zero_while_the_owner_is_present(office):
    assert outlook_at(office, "2024-04-02 11:07").chances == {1: 0, 4: 0, 8: 0, 24: 0}


def test_the_chance_never_rises_with_length_whatever_the_history(tmp_path):
    rng = random.Random(1)
    spans, time = [], at(START)
    while time < at(START) + 13 * DAY:
        end = time + rng.choice([20, 60, 600, HOUR, 5 * HOUR])
        if rng.random() < 0.9:
            spans.append(Span(time, end, rng.choice([FREE, FREE, FREE, OWNER, OFF])))
        time = end
    merge_history(tmp_path, spans)
    outlooks = [outlook_at(tmp_path, rng.randrange(at(START), time)) for _ in range(40)]
    free = [found for found in outlooks if found and not found.taken]
    assert len(free) > 10
    for found in free:
        curve = [found.chance(seconds) for seconds in range(0, DAY + 1, 400)]
        assert curve[0] == pytest.approx(1)
        assert all(near >= far > 0 for near, far in pairwise(curve))


@pytest.mark.parametrize("seconds", [MINUTE, HOUR])
def test_a_new_machine_is_neither_trusted_nor_written_off(tmp_path, seconds):
    now = at("2024-02-06 11:00")
    chances = outlook_after(tmp_path, [Span(now - seconds, now, FREE)]).chances
    assert 0.4 < chances[1] < 0.9
    assert 0.1 < chances[24] < 0.5


def test_a_machine_that_nobody_uses_comes_to_be_trusted(tmp_path):
    unused = outlook_after(tmp_path, [Span(at(START), at("2024-03-05 08:00"), FREE)])
    assert unused.chances[4] > 0.97
    assert unused.chances[24] > 0.9


def test_an_owner_who_works_at_night_is_learned_too(tmp_path):
    owl = spans_of(lambda local: OWNER if local.hour < 5 else FREE, START, "2024-03-05")
    merge_history(tmp_path, owl)
    assert outlook_at(tmp_path, "2024-03-04 08:00").chances[8] > 0.9
    assert outlook_at(tmp_path, "2024-03-04 22:00").chances[4] < 0.25


def test_a_nightly_shutdown_ends_a_job_as_the_owner_does(tmp_path):
    def lab(local):
        return OFF if local.hour >= 22 or local.hour < 6 else FREE

    evening = outlook_after(tmp_path, spans_of(lab, START, "2024-02-19 20:00"))
    assert evening.chances[1] > 0.95
    assert evening.chances[4] < 0.25
    assert evening.shutdown_chance > 0.75


def test_a_shutdown_timetable_that_has_ended_is_forgotten(tmp_path):
    def lab(local):
        return OFF if local.hour == 22 and local.month == 2 else FREE

    assert outlook_after(tmp_path, spans_of(lab, START, "2024-03-25 20:00")).chances[4] > 0.7


def test_an_owner_on_holiday_is_missed_within_days(tmp_path):
    def away(local):
        return nine_to_five(local) if local.month == 2 else FREE

    holiday = outlook_after(tmp_path, spans_of(away, START, "2024-03-08 08:00"))
    assert holiday.chances[8] > 0.5
    assert holiday.recent_level < 0.5


def test_restarts_of_the_sampler_change_nothing(tmp_path, office):
    spans = spans_of(nine_to_five, START, "2024-03-05 20:00")
    gappy = [s._replace(start=s.start + MINUTE) if n % 7 == 0 else s for n, s in enumerate(spans)]
    assert outlook_after(tmp_path, gappy).chances == outlook_at(office, spans[-1].end).chances


def test_unknown_weeks_are_neither_free_nor_interruptions(tmp_path):
    spans = spans_of(nine_to_five, START, "2024-02-23 18:00")
    back = Span(at("2024-03-25 07:00"), at("2024-03-25 08:00"), FREE)
    monday = outlook_after(tmp_path, [*spans, back])
    assert monday.away_seconds == 2 * HOUR
    assert monday.chances[4] < 0.35


def test_a_blip_of_load_does_not_look_like_the_owner_arriving(tmp_path):
    def sunday_after(seconds):
        spans = spans_of(nine_to_five, START, "2024-03-10 14:00")
        start, end = spans[-1].end, at("2024-03-10 14:30")
        spans += [Span(start, start + seconds, OWNER), Span(start + seconds, end, FREE)]
        return outlook_after(tmp_path / str(seconds), spans)

    blip, visit = sunday_after(MINUTE), sunday_after(10 * MINUTE)
    assert blip.away_seconds > DAY > visit.away_seconds
    assert 1 - blip.chances[4] < (1 - visit.chances[4]) / 2


def test_there_is_a_forecast_in_the_quarter_in_which_the_owner_left(tmp_path):
    spans = spans_of(nine_to_five, START, "2024-03-05 17:00")
    five = spans[-1].end
    spans += [Span(five, five + 300, OWNER), Span(five + 300, five + 420, FREE)]
    left = outlook_after(tmp_path, spans)
    assert left.away_seconds == 0
    assert left.chances[8] > 0.7


def test_there_is_no_forecast_when_the_present_is_unknown(tmp_path):
    start = at(START)
    merge_history(tmp_path, [Span(start, start + HOUR, FREE), Span(start + DAY, at(END), FREE)])
    assert outlook_at(tmp_path, start + HOUR) is not None
    assert outlook_at(tmp_path, start + 2 * HOUR) is None
    assert outlook_at(tmp_path, at(END) + HOUR) is None
