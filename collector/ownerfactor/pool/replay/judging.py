"""Judging the forecasts with no queue: how often picks were evicted, and chances came true."""

import csv
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime, tzinfo
from statistics import fmean, quantiles
from typing import TextIO

from ownerfactor.base.levels import HOUR, WEEK
from ownerfactor.logs.intervals import to_cell
from ownerfactor.model.forecast.coarse import CHANCE_HOURS
from ownerfactor.model.forecast.scores import Score
from ownerfactor.pool.replay.offers import POLICIES, Offers
from ownerfactor.pool.replay.results import Accuracy, Evictions

PICKED = 0.25
PICKED_WHEN_CROWDED = 0.75
_RESAMPLES = 2000


def evictions(
    offers: Offers, decisions: Mapping[int, Sequence[int]], hours: int, zone: tzinfo
) -> tuple[int, dict[str, Evictions]]:
    """The number of decisions in office hours, and how each policy did in them."""
    by_day = {time: rows for time, rows in decisions.items() if _in_office_hours(time, zone)}
    evicted = [[offers.free_for[row] < hours * HOUR for row in rows] for rows in by_day.values()]
    results = {}
    for policy in POLICIES if by_day else ():
        ranks = offers.ranks(policy, hours)
        ranked = [
            sorted(zip((ranks[row] for row in rows), outcomes, strict=True), reverse=True)
            for rows, outcomes in zip(by_day.values(), evicted, strict=True)
        ]
        percents = [100 * share_evicted(candidates, PICKED) for candidates in ranked]
        low, high = _interval(dict(zip(by_day, percents, strict=True)))
        crowded = 100 * fmean(share_evicted(c, PICKED_WHEN_CROWDED) for c in ranked)
        results[policy] = Evictions(fmean(percents), low, high, crowded)
    return len(by_day), results


def share_evicted(ranked: Sequence[tuple[float, bool]], picked: float) -> float:
    """The share evicted of the best `picked` of (rank, evicted). Ties count by their mean."""
    count = max(1, int(picked * len(ranked) + 0.5))
    cut = ranked[count - 1][0]
    above = [evicted for rank, evicted in ranked if rank > cut]
    tied = [evicted for rank, evicted in ranked if rank == cut]
    return (sum(above) + (count - len(above)) * sum(tied) / len(tied)) / count


def _in_office_hours(time: int, zone: tzinfo) -> bool:
    local = datetime.fromtimestamp(time, zone)
    return local.weekday() < 5 and 8 <= local.hour < 18


def _interval(values: Mapping[int, float]) -> tuple[float, float] | tuple[None, None]:
    """A 95% interval for the mean. Near decisions are alike, so whole weeks are resampled."""
    by_week = defaultdict(list)
    first = min(values)
    for time, value in values.items():
        by_week[(time - first) // WEEK].append(value)
    weeks = [(sum(week), len(week)) for week in by_week.values()]
    if len(weeks) < 3:
        return None, None
    rng = random.Random(0)
    resamples = (rng.choices(weeks, k=len(weeks)) for _ in range(_RESAMPLES))
    means = [sum(total for total, _ in r) / sum(count for _, count in r) for r in resamples]
    cuts = quantiles(means, n=40)
    return cuts[0], cuts[-1]


def accuracy(
    offers: Offers, decisions: Mapping[int, Sequence[int]], hours: int
) -> dict[str, Accuracy]:
    results = {}
    for name, chances in (("forecast", offers.chance), ("flat_rate", offers.flat_rate)):
        score, column = Score(), chances[hours]
        for rows in decisions.values():
            for row in rows:
                score.add(column[row], offers.free_for[row] >= hours * HOUR)
        results[name] = Accuracy(score.brier, score.calibration_error, score.bins)
    return results


def write_forecasts(file: TextIO, offers: Offers, names: Sequence[str]) -> None:
    cells = [to_cell(name) for name in names]
    judged = {hours: set(offers.decisions(hours)) for hours in CHANCE_HOURS}
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(("machine", "time", "hours", "chance"))
    writer.writerows(
        (cells[offers.machine[row]], time, hours, f"{offers.chance[hours][row]:.4f}")
        for row, time in enumerate(offers.time)
        for hours in CHANCE_HOURS
        if offers.known_for[row] >= hours * HOUR and time in judged[hours]
    )
