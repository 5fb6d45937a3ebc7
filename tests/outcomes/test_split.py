"""Before against after, on synthetic attempts."""

import random
from collections import Counter
from datetime import date, timedelta

import pytest

from ownerfactor.levels import DAY, HOUR
from ownerfactor.outcomes.attempt import Attempt, Ending, Source
from ownerfactor.outcomes.split import TOO_EARLY, compare
from ownerfactor.outcomes.totals import Tally
from tests.outcomes.synthetic import MONDAY, Run, epoch, pool


def side(rng, share, days=14, a_day=30):
    """Some days are far worse than others."""
    tallies = {date(2026, 1, 5) + timedelta(day): Tally() for day in range(days)}
    for tally in tallies.values():
        today = share * rng.uniform(0.1, 1.9)
        for _ in range(a_day):
            ending = Ending.OWNER if rng.random() < today else Ending.FINISHED
            tally.add(Attempt("pc", 0, 0, 0, Source.EPOCHS, ending, HOUR))
    return tallies


@pytest.mark.parametrize("after", [0.3, 0.1])
def test_the_interval_holds_the_true_change_19_times_in_20(after):
    rng = random.Random(0)
    changes = [compare(1, side(rng, 0.3), side(rng, after)).evicted_share for _ in range(400)]
    assert 0.93 <= sum(c.low <= after - 0.3 <= c.high for c in changes) / 400 <= 0.99
    verdicts = Counter(change.verdict for change in changes)
    assert verdicts["fell"] > 300 if after < 0.3 else verdicts[TOO_EARLY] > 370


def test_enough_days_can_show_that_nothing_changed():
    rng = random.Random(0)
    split = compare(1, side(rng, 0.3, days=600), side(rng, 0.3, days=600))
    assert split.evicted_share.verdict == "no clear change"


@pytest.mark.parametrize(("danger", "verdict"), [(0.2, "fell"), (4, "rose")])
def test_a_real_change_is_told(outcomes, printed, saved, danger, verdict):
    runs = list(pool(28, 25, danger=lambda day: 1 if day < 14 else danger))
    path = saved(map(epoch, runs))
    split = outcomes(path, "--split=2026-01-19")["split"]
    assert split["before"]["attempts"] == sum(run.start < MONDAY + 14 * DAY for run in runs)
    assert split["evicted_share"]["verdict"] == split["lost_share"]["verdict"] == verdict
    assert f"Evictions {verdict} from" in printed(path, "--split", MONDAY + 14 * DAY)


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
