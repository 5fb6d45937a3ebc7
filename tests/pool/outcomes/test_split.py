"""Before against after, on synthetic attempts."""

import random
from collections import Counter
from datetime import timezone

import pytest

from ownerfactor.base.levels import DAY, HOUR, MINUTE
from ownerfactor.pool.outcomes.attempt import Attempt, Ending, JobLife, Origin
from ownerfactor.pool.outcomes.split import TOO_EARLY, compare
from tests.pool.outcomes.synthetic import MONDAY, Run, epoch, pool
from tests.pool.outcomes.timeline import (
    HELD,
    REMOVED,
    Life,
    Try,
    epochs,
    event_log,
    history,
    written,
)

SPLIT = "--split=2026-01-05"
MEASURES = (
    *("turnaround_hours", "wait_hours", "finished_hours_a_day", "lost_share", "evicted_share"),
    *("holds_a_day", "removals_a_day"),
)


def weeks_of(change, days=range(-21, 21)):
    """20 jobs a day, each of which waits 5 minutes and runs for 4 hours. One in 5 is evicted once.

    `change` gives the tries of a job that is submitted after the split.
    """
    rng = random.Random(0)
    for number in range(20 * len(days)):
        submitted = MONDAY + days[number // 20] * DAY + rng.randrange(12 * HOUR)
        tries = [Try(submitted + 5 * MINUTE, 4 * HOUR + rng.randrange(600))]
        if number % 5 == 0:
            tries = first(Try(tries[0].start, 50 * MINUTE, 1011), tries)
        if tries := change(number, tries) if submitted >= MONDAY else tries:
            yield Life(number + 1, submitted, tries)


def first(one, tries):
    return [one, *(later._replace(start=later.start + one.seconds) for later in tries)]


def later_evictions(_, tries):
    return first(tries[0]._replace(seconds=9 * HOUR), tries[1:]) if tries[1:] else tries


def longer_waits(number, tries):
    return [] if number % 5 != 1 else [t._replace(start=t.start + 48 * HOUR) for t in tries]


def more_holds(_, tries):
    return first(Try(tries[0].start, 10, HELD), tries)


def more_removals(number, tries):
    return [tries[0]._replace(seconds=MINUTE, code=REMOVED)] if number % 20 == 1 else tries


@pytest.mark.parametrize("kind", [epochs, event_log, history])
@pytest.mark.parametrize(
    ("change", "headline", "figures", "worse"),
    [
        (
            later_evictions,
            "Turnaround rose from 4.3 hours to 6.1 hours, and work lost got worse.",
            "Work lost rose from 3.9% to 30.",
            ["turnaround_hours", "lost_share"],
        ),
        (
            longer_waits,
            "Turnaround rose from 4.3 hours to 2.2 days, and waiting and finished work got worse.",
            "Waiting rose from 5 minutes to 2 days. Finished work fell from 8",
            ["turnaround_hours", "wait_hours", "finished_hours_a_day"],
        ),
        (
            more_holds,
            "Turnaround shows no clear change, but holds got worse.",
            "a day (0 before, 420 after).",
            ["holds_a_day"],
        ),
        (
            more_removals,
            "Turnaround shows no clear change, but removals got worse.",
            "a day (0 before, 21 after).",
            ["removals_a_day"],
        ),
    ],
)
def test_the_first_sentence_names_what_got_worse(
    outcomes, printed, saved, kind, change, headline, figures, worse
):
    path = saved(written(kind, weeks_of(change)))
    text, split = " ".join(printed(path, SPLIT).split()), outcomes(path, SPLIT)["split"]
    assert text.startswith(f"{headline} The split is at 2026-01-05 00:00 (UTC).")
    assert figures in text and "change is small" not in text
    assert "The records cannot show jobs that still wait" in text
    assert text.startswith(split["summary"]) and split["worse"] == worse


def test_harm_is_named_beside_a_gain(printed, saved):
    def faster_but_held(number, tries):
        return more_holds(number, [tries[-1]._replace(start=tries[0].start)])

    jobs = [
        life._replace(submitted=life.submitted - HOUR * (life.submitted < MONDAY))
        for life in weeks_of(faster_but_held)
    ]
    text = " ".join(printed(saved(written(epochs, jobs)), SPLIT).split())
    assert text.startswith("Turnaround fell from 5.3 hours to 4.2 hours, but holds got worse.")


def test_one_bad_day_is_named_though_it_proves_nothing(printed, saved):
    jobs = weeks_of(lambda number, tries: more_holds(0, tries) if number // 20 == 30 else tries)
    text = " ".join(printed(saved(written(epochs, jobs)), SPLIT).split())
    assert text.startswith("Turnaround shows no clear change, but holds may have got worse.")


def test_only_with_no_change_at_all_is_any_change_small(outcomes, saved):
    jobs = weeks_of(lambda _, tries: tries, days=range(-280, 280))
    split = outcomes(saved(written(history, jobs)), SPLIT)["split"]
    assert {split[name]["verdict"] for name in MEASURES} == {"no clear change"}
    assert split["summary"].endswith("Any real change is small.")


def test_a_log_with_no_submissions_says_what_it_cannot_show(outcomes, saved):
    events = written(event_log, weeks_of(later_evictions))
    split = outcomes(saved(e for e in events if not e.startswith("000")), SPLIT)["split"]
    assert split["summary"].startswith("Turnaround cannot be compared, but work lost got worse.")
    assert "These records do not give turnaround and waiting." in split["summary"]


def test_a_history_that_is_shorter_than_the_epochs_shows_no_rise_in_removals(outcomes, saved):
    """Here a third of the jobs are removed as they wait, which only the history shows."""
    jobs = list(weeks_of(lambda _, tries: tries))
    removed = [
        f"ClusterId = {9000 + n}\nProcId = 0\nQDate = {MONDAY}\nJobStatus = 3\n"
        f"EnteredCurrentStatus = {MONDAY + n * DAY // 10}\n*** \n"
        for n in range(210)
    ]
    split = outcomes(saved(written(epochs, jobs)), saved(removed, "history"), SPLIT)["split"]
    assert (split["removals_a_day"]["verdict"], split["worse"]) == ("cannot tell", [])


@pytest.mark.parametrize("days", [range(-2, 21), range(21)])
def test_a_shortage_before_the_split_is_not_called_too_early(outcomes, printed, saved, days):
    path = saved(written(epochs, weeks_of(lambda _, tries: tries, days)))
    text = printed(path, SPLIT)
    assert text.startswith("Too little is recorded before the split")
    assert "early" not in text + str(outcomes(path, SPLIT)["split"])


def side(rng, share, first_day, days=14, a_day=30):
    """Some days are far worse than others."""
    for day in range(first_day, first_day + days):
        today = share * rng.uniform(0.1, 1.9)
        for _ in range(a_day):
            ending = Ending.OWNER if rng.random() < today else Ending.FINISHED
            yield JobLife(attempts=[Attempt(Origin.EPOCHS, MONDAY + day * DAY, HOUR, ending)])


@pytest.mark.parametrize("after", [0.3, 0.1])
def test_the_interval_holds_the_true_change_19_times_in_20(after):
    rng = random.Random(0)
    pools = ([*side(rng, 0.3, -14), *side(rng, after, 0)] for _ in range(400))
    changes = [compare(jobs, MONDAY, timezone.utc).changes["evicted_share"] for jobs in pools]
    assert 0.93 <= sum(c.low <= after - 0.3 <= c.high for c in changes) / 400 <= 0.99
    verdicts = Counter(change.verdict for change in changes)
    assert verdicts["fell"] > 300 if after < 0.3 else verdicts[TOO_EARLY] > 370


@pytest.mark.parametrize(("danger", "verdict"), [(0.2, "fell"), (4, "rose")])
def test_a_real_change_is_told(outcomes, printed, saved, danger, verdict):
    runs = list(pool(28, 25, danger=lambda day: 1 if day < 14 else danger))
    path = saved(map(epoch, runs))
    split = outcomes(path, "--split=2026-01-19")["split"]
    assert split["before"]["attempts"] == sum(run.start < MONDAY + 14 * DAY for run in runs)
    assert split["evicted_share"]["verdict"] == split["lost_share"]["verdict"] == verdict
    assert f"Evictions {verdict} from" in " ".join(
        printed(path, "--split", MONDAY + 14 * DAY).split()
    )


@pytest.mark.parametrize(
    ("days_after", "why"),
    [
        ([], "no attempt started after that time"),
        ([0, 1] * 50, "the attempts after it span 2 days, and a whole week is needed"),
        ([0, 9] * 50, "jobs started on 2 days after it, and 5 are needed"),
        (range(9), "only 9 attempts started after it, of 30 needed"),
    ],
)
def test_a_fall_to_nothing_can_be_too_early_to_tell(outcomes, saved, days_after, why):
    before = [Run(job, MONDAY - (1 + job % 14) * DAY, HOUR, 1011) for job in range(100)]
    after = [Run(100 + job, MONDAY + day * DAY, HOUR) for job, day in enumerate(days_after)]
    split = outcomes(saved(map(epoch, before + after)), "--split=2026-01-05")["split"]
    assert split["too_little"] == why
    assert (split["evicted_share"]["verdict"], split["evicted_share"]["low"]) == (TOO_EARLY, None)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [("soon", "is not a time"), ("01/02/2026", "is ambiguous"), ("9999-01-01", "too far")],
)
def test_a_bad_time_is_refused(printed, saved, text, complaint):
    assert complaint in printed(saved(""), "--split", text, status=1)
