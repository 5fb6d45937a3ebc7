"""What `report` says of synthetic machines in Berlin."""

import html
import re
import stat
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from ownerfactor.base.levels import DAY, FREE, HOUR, OFF, OWNER, QUARTER, Span
from ownerfactor.base.words import percent
from ownerfactor.desktop.history.directory import KEEP, write_note
from ownerfactor.desktop.history.sampler_lock import only_sampler
from ownerfactor.desktop.history.store import merge_history

END = 1_700_006_400  # 2023-11-15, 01:00 in Berlin, so four weeks take in the end of summer time
BERLIN = ZoneInfo("Europe/Berlin")


@pytest.fixture
def report(ownerfactor, tmp_path):
    """The page's headline, its first paragraph and all of its text."""

    def report(*options):
        ownerfactor("report", "--state-dir", tmp_path / "s", "-o", tmp_path / "r.html", *options)
        page = (tmp_path / "r.html").read_text(encoding="utf-8")
        parts = re.search(r"<h1>(.*?)</h1>\s*<p.*?>(.*?)</p>(.*)", page, re.DOTALL).groups()
        return [html.unescape(re.sub("<.*?>", "", part)) for part in parts]

    return report


@pytest.fixture
def verdict_on(report, tmp_path):
    """From a machine's state at each local time. None is time that was not observed."""

    def verdict_on(state_at, days=28, end=END):
        times = range(end - days * DAY, end, QUARTER)
        states = {t: state_at(datetime.fromtimestamp(t, BERLIN)) for t in times}
        merge_history(tmp_path / "s", [Span(t, t + QUARTER, s) for t, s in states.items() if s])
        return report("--timezone", BERLIN, "--at", end)

    return verdict_on


def here(days, *hours):
    return lambda t: OWNER if t.weekday() in days and any(t.hour in h for h in hours) else FREE


def test_an_office_desktop_is_best_outside_working_hours_across_a_clock_change(verdict_on):
    headline, detail, _ = verdict_on(here(range(5), range(8, 18)))
    assert headline == "Good for jobs, best outside working hours"
    assert "0% in working hours, 100% on weeknights and 100% at weekends" in detail
    assert "The owner's usual hours are 08:00 to 18:00, Monday to Friday." in detail
    assert "Friday 18:00 to Monday 08:00, 62 hours" in detail


@pytest.mark.parametrize(
    ("state_at", "sentence"),
    [
        (
            here((1, 3), range(9, 12), range(13, 17)),
            "09:00 to 12:00 and 13:00 to 17:00, Tuesday and",
        ),
        (here(range(7), range(22, 24), range(2)), "are 22:00 to 02:00, every day."),
        (lambda t: OWNER if (t.day + t.hour) % 5 == 0 else FREE, "keeps no usual hours."),
        (lambda t: FREE, "The owner was never seen."),
    ],
    ids=["part time", "nights", "no habit", "never"],
)
def test_a_sentence_gives_the_usual_hours(verdict_on, state_at, sentence):
    assert sentence in verdict_on(state_at)[1]


def test_an_unused_machine_is_excellent_at_any_hour(verdict_on):
    assert verdict_on(lambda t: FREE)[0] == "Excellent for jobs, at any hour"


def test_nothing_is_claimed_of_hours_that_were_never_observed(verdict_on):
    headline, detail, _ = verdict_on(lambda t: None if 8 <= t.hour < 17 else FREE)
    assert headline == "Excellent for jobs, in the hours observed"
    assert "Nothing is known of 63 of the week's 168 hours" in detail
    assert "in working hours" not in detail


def test_one_busy_hour_a_week_is_not_any_hour(verdict_on):
    assert verdict_on(here([5], [10]))[0] == "Excellent for jobs"


def test_brief_visits_that_would_end_every_job_count_against_a_machine(verdict_on):
    headline, detail, _ = verdict_on(lambda t: FREE if t.hour % 4 or t.minute else OWNER)
    assert headline == "Poor for jobs"
    assert "free for 94%" in detail and "only <1% would have been left alone" in detail


def test_a_low_chance_now_is_not_called_excellent(verdict_on):
    headline, _, text = verdict_on(here([2], [2, 3]), days=84)
    assert re.fullmatch("Mostly free, but a (poor|fair) choice at 01:00", headline)
    assert int(re.search(r"A 4-hour job(\d+)%", text)[1]) < 70


def test_time_off_counts_against_a_machine_whose_owner_is_never_seen(verdict_on):
    headline, detail, _ = verdict_on(lambda t: FREE if t.weekday() > 4 else OFF)
    assert headline == "Poor for jobs, best at weekends"
    assert "off for 71%" in detail


def test_a_few_days_earn_no_grade(verdict_on):
    assert verdict_on(lambda t: FREE, days=3)[0] == "Too early to tell"


def test_a_machine_that_keeps_five_days_gets_a_grade_once_its_status_is_ok(
    report, ownerfactor, tmp_path
):
    now = int(time.time())
    merge_history(tmp_path / "s", [Span(now - 5 * DAY, now, FREE)])
    write_note(tmp_path / "s" / KEEP, 5 * DAY)
    assert "Status: ok" in ownerfactor("status", "--state-dir", tmp_path / "s")
    headline, _, text = report()
    assert headline == "Excellent for jobs, in the hours observed"
    assert "still learning" not in text


def test_the_page_and_the_terminal_round_alike(report, ownerfactor, tmp_path):
    now = int(time.time())
    visit = Span(now - 9 * DAY, now - 9 * DAY + QUARTER, OWNER)
    start = now - 30 * DAY + QUARTER
    merge_history(
        tmp_path / "s", [Span(start, visit.start, FREE), visit, Span(visit.end, now, FREE)]
    )
    status = ownerfactor("status", "--state-dir", tmp_path / "s")
    _, detail, text = report()
    assert "free for >99%" in detail and ">99% of 30 days" in status
    assert "Observed30 days" in text and "free 30 days" in status
    assert re.search(r"(\S+) for 4 h", status)[1] == re.search(r"A 4-hour job(\S+)", text)[1]


def test_a_running_sampler_needs_no_next_step(report, tmp_path):
    now = int(time.time())
    merge_history(tmp_path / "s", [Span(now - HOUR, now, FREE)])
    assert "No sampler is running" in report()[2]
    with only_sampler(tmp_path / "s"):
        assert "No sampler is running" not in report()[2]


def test_a_mistyped_directory_or_a_damaged_history_says_what_to_do(ownerfactor, tmp_path):
    command = "report", "-o", tmp_path / "r.html", "--state-dir", tmp_path / "s"
    assert "check --state-dir" in ownerfactor(*command, status=1)
    merge_history(tmp_path / "s", [Span(END - DAY, END, FREE)])
    (archive,) = (tmp_path / "s").glob("*.rrd")
    archive.write_bytes(archive.read_bytes()[:5000])
    assert re.search("is damaged.*systemctl restart ownerfactor", ownerfactor(*command, status=1))
    assert not (tmp_path / "r.html").exists()


def test_only_the_caller_can_read_the_page_unless_they_say_otherwise(report, tmp_path):
    (tmp_path / "s").mkdir()
    for options, mode in ((["--mode=644"], 0o644), ([], 0o600)):
        report(*options)
        assert stat.S_IMODE((tmp_path / "r.html").stat().st_mode) == mode


def test_a_near_certainty_is_not_rounded_to_one():
    assert [*map(percent, (0, 0.001, 0.5, 0.999, 1))] == ["0%", "<1%", "50%", ">99%", "100%"]
    assert [percent(share, 1) for share in (0.0001, 0.999, 0.9999)] == ["<0.1%", "99.9%", ">99.9%"]
