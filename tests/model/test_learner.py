import pytest

from ownerfactor.base.levels import HOUR
from ownerfactor.model.job_ads import kinds
from ownerfactor.model.learner import Learner, Profile, running_by_kind

SIM = kinds("ann", "sim", "fine", "7")


def taught(*jobs):
    learner = Learner()
    for job_kinds, hours in jobs:
        learner.learn(job_kinds, round(hours * HOUR))
    return learner


def hours(learner, job_kinds=SIM, running=(), **known):
    going = running_by_kind((SIM, so_far * HOUR) for so_far in running)
    profile = Profile(job_kinds, **{name: value * HOUR for name, value in known.items()})
    return learner.length(profile, going) / HOUR


def test_the_narrowest_kind_with_evidence_decides():
    learner = taught(
        (SIM, 8),
        *[(kinds("ann", "sim", "fine", "8"), 6)] * 3,
        *[(kinds("ann", "sim", "coarse", "9"), 3)] * 10,
        *[(kinds("ann", "plot", "", "10"), 0.1)] * 10,
    )
    assert hours(learner) == 8
    assert hours(learner, kinds("ann", "sim", "fine", "11")) == 6
    assert hours(learner, kinds("ann", "sim", "other", "11")) == 3
    assert hours(learner, kinds("ann", "new", "", "11")) == 0.25
    assert hours(learner, kinds("bob", "sim", "fine", "11")) == 4


def test_the_length_covers_most_of_the_last_ten():
    assert (
        hours(taught(*[(SIM, 20)] * 50, *((SIM, n) for n in (1, 1, 1, 1, 1, 1, 3, 9, 9, 9)))) == 3
    )


def test_jobs_that_still_run_keep_an_early_finisher_from_misleading():
    assert hours(taught((SIM, 0.2)), running=[5] * 9) == 8


@pytest.mark.parametrize(
    ("known", "expected"),
    [
        ({"stated": 0.5}, 0.5),
        ({"stated": 12, "limit": 1}, 12),
        ({"stated": 0.5, "outlived": 1}, 6),
        ({"outlived": 7}, 12),
        ({"limit": 24}, 6),
        ({"limit": 2}, 2),
        ({"limit": 2, "outlived": 3}, 6),
        ({"stated": 24, "checkpoint": 1}, 1),
    ],
)
def test_what_the_job_says_and_has_shown(known, expected):
    assert hours(taught((SIM, 6)), **known) == expected


def test_memory_is_bounded_and_keeps_the_latest():
    learner = taught(*((kinds("ann", "sim", "", str(n)), 1) for n in range(60_000)))
    assert len(learner.finished) <= 50_000
    assert {"ann", "ann#59999"} <= learner.finished.keys()
