"""What a short `--keep` costs the forecast: the replay, with older history hidden from it.

    python benchmarks/keep.py TRACE ZONE [--every DAYS] [--machines N]

Each day's forecasts start from a new model, so `--every` saves time by judging fewer days.
"""

import argparse
from collections.abc import Iterator, Sequence
from datetime import datetime, tzinfo
from itertools import groupby
from pathlib import Path
from zoneinfo import ZoneInfo

from ownerfactor.base.levels import DAY, HOUR, QUARTER
from ownerfactor.logs import read_machines
from ownerfactor.model.forecast.forecaster import Forecaster, Timeline, chance
from ownerfactor.model.forecast.model import Model
from ownerfactor.pool.replay.judging import accuracy, evictions
from ownerfactor.pool.replay.offers import Offers, machine_offers
from ownerfactor.pool.replay.run import decision_times
from ownerfactor.pool.replay.trace import Trace

HOURS = 4
KEPT_DAYS = (28, 14, 7, 1)


def chances(timeline: Timeline, times: Sequence[int], keep: int, zone: tzinfo) -> Iterator[float]:
    def utc_offset(time: int) -> int:
        offset = datetime.fromtimestamp(time, zone).utcoffset()
        return int(offset.total_seconds()) if offset else 0

    # The sampler drops old history once a day, at midnight UTC.
    for midnight, day in groupby(times, lambda time: time - time % DAY):
        forecaster = Forecaster(Model(), midnight - keep, utc_offset)
        for time in day:
            forecaster.see(timeline.between(forecaster.time, time))
            yield round(chance(forecaster.risks(HOURS * HOUR // QUARTER)), 4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trace", type=Path)
    parser.add_argument("zone", type=ZoneInfo)
    parser.add_argument("--every", type=int, default=1, metavar="DAYS")
    parser.add_argument("--machines", type=int, metavar="N", help="take only the first N")
    args = parser.parse_args()
    machines = dict(list(read_machines([args.trace], args.zone, print).items())[: args.machines])
    offers, times = Offers(), decision_times(machines)
    for machine, (name, spans) in enumerate(machines.items()):
        offers.extend(machine_offers(machine, name, Trace(spans), times, args.zone))
    decisions = {t: r for t, r in offers.decisions(HOURS).items() if t // DAY % args.every == 0}
    judged = sorted(row for rows in decisions.values() for row in rows)
    timelines = [Trace(spans).timeline() for spans in machines.values()]

    def report(kept: str) -> None:
        count, by_policy = evictions(offers, decisions, HOURS, args.zone)
        shares = (f"{p} {by_policy[p][0]:.1f}%" for p in ("forecast", "longest_idle", "random"))
        brier = accuracy(offers, decisions, HOURS)["forecast"].brier
        print(f"{kept:>8}: Brier {brier:.3f}; evicted in {count} decisions:", *shares, flush=True)

    report("all")
    for days in KEPT_DAYS:
        column = offers.chance[HOURS]
        for machine, group in groupby(judged, offers.machine.__getitem__):
            rows = list(group)
            when = [offers.time[row] for row in rows]
            found = chances(timelines[machine], when, days * DAY, args.zone)
            for row, value in zip(rows, found, strict=True):
                column[row] = value
        report(f"{days} days")


if __name__ == "__main__":
    main()
