"""Any mix of records gives the true totals, as far as they can know. The jobs are synthetic."""

import os
import random
from collections import Counter
from itertools import pairwise

import pytest

from ownerfactor.base.levels import DAY, HOUR
from tests.pool.outcomes.synthetic import MONDAY
from tests.pool.outcomes.timeline import (
    CHECKPOINTED,
    EVICTIONS,
    HELD,
    REMOVED,
    Life,
    Try,
    epochs,
    event_log,
    history,
    lives,
    startd_history,
    written,
)

KINDS = (epochs, event_log, history, startd_history)
CAUSES = {1011: "owner", 1013: "shutdown", 1014: "command"}


def truth(jobs):
    tries = [(life, one) for life in jobs for one in life.tries]
    seconds = Counter()
    for life, one in tries:
        kept = one.code in (None, CHECKPOINTED) or (life.saves and one.code in EVICTIONS)
        seconds["finished" if kept else "lost" if one.code in EVICTIONS else "stopped"] += (
            one.seconds
        )
    return {
        "attempts": len(tries),
        "evictions": sum(one.code in EVICTIONS for _, one in tries),
        "stopped": sum(one.code in (HELD, REMOVED) for _, one in tries),
        "causes": Counter(CAUSES[one.code] for _, one in tries if one.code in CAUSES),
        "finished": seconds["finished"],
        "not finished": seconds["lost"] + seconds["stopped"],
        "lost": seconds["lost"],
        "machines": Counter(one.machine for _, one in tries),
        "holds": sum(one.code == HELD for _, one in tries),
        "removals": sum(one.code == REMOVED for _, one in tries),
        "held": sum(one.held for _, one in tries),
        "survived": sum(len(one.pauses) - (one.code == 1011) for _, one in tries),
    }


def found(result):
    return {
        name: result[name] for name in ("attempts", "evictions", "stopped", "holds", "removals")
    } | {
        "causes": {cause["cause"]: cause["evictions"] for cause in result["causes"]},
        "finished": round(HOUR * result["finished_hours"]),
        "not finished": round(HOUR * (result["lost_hours"] + result["stopped_hours"])),
        "lost": round(HOUR * result["lost_hours"]),
        "machines": {row["machine"]: row["attempts"] for row in result["machines"]},
        "held": round(HOUR * result["visits"]["held_hours"]),
        "survived": result["visits"]["survived"],
    }


def unknowable(kinds):
    if epochs in kinds or event_log in kinds:
        return set()
    if startd_history not in kinds:
        return {"lost", "machines", "survived"}
    return {"survived"} if history in kinds else {"survived", "held", "holds", "removals"}


def files_of(rng, kind, jobs, whole):
    """In some form, cut into rotated files that may overlap. Unless `whole`, only one of them."""
    forms = ["no year"] if kind is event_log else ["long", "joined"]
    records = written(kind, jobs, rng.choice(["text", "json", "xml", *forms]))
    edges = [0, *sorted(rng.sample(range(len(records)), rng.randrange(3))), len(records)]
    parts = [records[max(0, a - rng.choice([0, 9])) : b] for a, b in pairwise(edges)]
    return parts if whole else [rng.choice(parts)]


@pytest.mark.parametrize("seed", range(60))
def test_any_mix_of_records_gives_the_true_totals(outcomes, saved, seed):
    rng = random.Random(seed)
    kinds = rng.sample(KINDS, rng.randint(1, 3))
    jobs, paths = [], []
    for access_point in ("ap1", "ap2"):
        jobs += (own := list(lives(seed, 12, access_point)))
        for kind in KINDS:
            if kind in kinds or rng.random() < 0.4:
                for records in files_of(rng, kind, own, whole=kind in kinds):
                    paths.append(saved(records, f"{rng.random()}"))
                    os.utime(paths[-1], (0, MONDAY + 9 * DAY))
    result, expected = outcomes(*paths), truth(jobs)
    assert not any(file["unreadable"] for file in result["files"])
    for name in expected.keys() - unknowable(kinds):
        assert found(result)[name] == expected[name], name


@pytest.mark.parametrize("first", KINDS)
@pytest.mark.parametrize("second", KINDS)
@pytest.mark.parametrize("machine", ["pc1", "pc2"])
def test_two_access_points_are_not_merged_by_job_number(outcomes, saved, first, second, machine):
    """Even if all else is alike, as long as something shows that they are two."""
    one = Life(1, MONDAY - 60, [Try(MONDAY, HOUR)])
    other = Life(1, MONDAY - 60, [Try(MONDAY, HOUR, machine=machine)], access_point="ap2")
    records = [written(first, [one]), written(second, [other])]
    if machine == "pc1" and [first, second].count(event_log) == 1:
        # A schedd's name need not be its host's, so one log could be of either.
        records += written(event_log, [one]), written(event_log, [other])
    paths = [saved(text, f"log.{index}") for index, text in enumerate(records)]
    assert outcomes(*paths)["attempts"] == 2
    if first is second:
        assert outcomes(saved(records[0] + records[1]))["attempts"] == 2


@pytest.mark.parametrize("start", [MONDAY, MONDAY + 60, MONDAY + 2 * HOUR])
def test_logs_that_name_no_access_point_keep_their_jobs_apart(outcomes, saved, start):
    tries = Try(MONDAY, HOUR), Try(start, HOUR, 1011, "pc2")
    logs = [written(event_log, [Life(1, 0, [one])])[1:] for one in tries]
    result = outcomes(saved(logs[0], "log.1"), saved(logs[1], "log.2"))
    assert (result["attempts"], result["finished_hours"], result["lost_hours"]) == (2, 1, 1)


def test_other_records_give_the_year_of_a_log_that_was_copied_long_after(outcomes, saved):
    jobs = list(lives(0, 10))
    log = saved(written(event_log, jobs, "no year"), "log")
    os.utime(log, (0, MONDAY + 800 * DAY))
    result = outcomes(log, saved(written(history, jobs)))
    assert found(result) == truth(jobs) and result["notes"] == []
