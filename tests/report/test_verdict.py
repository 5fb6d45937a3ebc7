from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from ownerfactor.history.reader import read_history
from ownerfactor.history.store import fill_history
from ownerfactor.levels import DAY, FREE, HOUR, OFF, OWNER, Span
from ownerfactor.report.verdict import verdict
from ownerfactor.report.week import Week
from ownerfactor.words import percent

END = 1_700_006_400  # 2023-11-15, so four weeks take in the end of summer time


@pytest.fixture
def week_of(tmp_path, local_zone):
    """The usual week of a machine in Berlin, given its state at each local time."""
    local_zone("Europe/Berlin")

    def week_of(state_at, days=28):
        hours = range(END - days * DAY, END, HOUR)
        zone = ZoneInfo("Europe/Berlin")
        spans = [Span(t, t + HOUR, state_at(datetime.fromtimestamp(t, zone))) for t in hours]
        fill_history(tmp_path, spans)
        with read_history(tmp_path) as history:
            return Week(history, END)

    return week_of


def office_hours(local):
    return OWNER if local.weekday() < 5 and 8 <= local.hour < 18 else FREE


def test_the_week_is_in_local_time_across_a_clock_change(week_of):
    week = week_of(office_hours)
    assert [week.shares([hour]).free for hour in (7, 8, 17, 18, 5 * 24 + 8)] == [1, 0, 0, 1, 1]


def test_an_office_desktop_is_best_outside_working_hours(week_of):
    headline, detail = verdict(week_of(office_hours))
    assert headline == "Good for jobs, best outside working hours"
    assert "0% in working hours, 100% on weeknights and 100% at weekends" in detail
    assert "Friday 18:00 to Monday 08:00, 62 hours" in detail


def test_an_unused_machine_is_excellent_at_any_hour(week_of):
    assert verdict(week_of(lambda local: FREE)).headline == "Excellent for jobs, at any hour"


def test_time_off_counts_against_a_machine_whose_owner_is_never_seen(week_of):
    headline, detail = verdict(week_of(lambda local: FREE if local.weekday() > 4 else OFF))
    assert headline == "Poor for jobs, best at weekends"
    assert "off for 71%" in detail


def test_a_few_days_earn_no_grade(week_of):
    assert verdict(week_of(lambda local: FREE, days=3)).headline == "Too early to tell"


def test_a_near_certainty_is_not_rounded_to_one():
    assert [*map(percent, (0, 0.001, 0.5, 0.999, 1))] == ["0%", "<1%", "50%", ">99%", "100%"]
