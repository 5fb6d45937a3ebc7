"""A job would have kept the machine awake, so HTCondor's own hibernation is no risk to it."""

import pytest

from ownerfactor.base.levels import DAY, DOZING, FREE, HOUR, MINUTE, OFF, OWNER, Span
from ownerfactor.condor.classad import plain
from ownerfactor.desktop.ad.assess import assess
from ownerfactor.desktop.ad.track_record import track_record
from ownerfactor.desktop.history.reader import read_history
from ownerfactor.desktop.history.store import merge_history
from tests.model.forecast.machines import at, berlin, outlook_at

START = at("2024-02-05")
EVENING = at("2024-02-28 17:30")
SLOTS = {"memory_seen": 1, "slots_seen": 1, "slot_unclaimed": 1}
IDLE, AT_WORK = FREE._replace(**SLOTS), OWNER._replace(**SLOTS)
NO_STARTD = FREE._replace(memory_seen=1)


def desk(state_dir, night, around=IDLE):
    """The owner works from 09:00 to 17:00. It is in `night` from 18:14 to 07:01."""
    day = [
        (7 * HOUR + MINUTE, night),
        (7 * HOUR + 4 * MINUTE, around),
        (9 * HOUR, IDLE),
        (17 * HOUR, AT_WORK),
        (18 * HOUR + 12 * MINUTE, IDLE),
        (18 * HOUR + 14 * MINUTE, around),
        (DAY, night),
    ]
    spans, time = [], START
    for midnight in range(START, START + 25 * DAY, DAY):
        for end, levels in day:
            spans.append(Span(time, time := midnight + end, levels))
    merge_history(state_dir, spans)
    return state_dir


@pytest.fixture(scope="module")
def always_on(tmp_path_factory):
    return desk(tmp_path_factory.mktemp("on"), IDLE)


@pytest.fixture(scope="module")
def dozer(tmp_path_factory):
    return desk(tmp_path_factory.mktemp("dozer"), DOZING)


@pytest.mark.parametrize("time", ["2024-02-28 17:30", "2024-02-29 07:05", "2024-02-29 03:00"])
def test_a_machine_that_hibernates_has_the_forecast_of_one_that_stays_on(always_on, dozer, time):
    assert outlook_at(dozer, time) == outlook_at(always_on, time)


def test_the_ad_offers_the_night_unless_the_machine_really_shuts_down(dozer, tmp_path):
    assert plain(assess(dozer, EVENING))["OwnerFreeChance4h"] > 0.9
    assert plain(assess(desk(tmp_path, OFF), EVENING))["OwnerFreeChance4h"] < 0.1


def test_a_startd_that_is_silent_around_the_sleep_does_not_make_it_a_shutdown(tmp_path):
    desk(tmp_path, DOZING, around=NO_STARTD)
    assert outlook_at(tmp_path, EVENING).chances[4] > 0.9
    woken = outlook_at(tmp_path, "2024-02-29 07:06")
    assert (woken.shutdown_chance, woken.away_seconds > 13 * HOUR) == (0, True)


def test_past_forecasts_are_not_judged_wrong_for_the_sleep(always_on, dozer):
    with read_history(always_on) as awake, read_history(dozer) as asleep:
        assert track_record(asleep, EVENING, berlin) == track_record(awake, EVENING, berlin)
