"""Offers: each time that a machine could have taken a job, what it knew, and what came next."""

import math
import zlib
from array import array
from collections import defaultdict
from collections.abc import Sequence
from datetime import tzinfo

from ownerfactor.base.levels import DAY, HOUR, QUARTER, WEEK, Levels
from ownerfactor.model.forecast.clock import PER_DAY, of_zone
from ownerfactor.model.forecast.coarse import CHANCE_HOURS
from ownerfactor.model.forecast.forecaster import chances_by_hours, past_forecasters
from ownerfactor.model.forecast.scores import FlatRate
from ownerfactor.model.score import owner_factor
from ownerfactor.pool.replay.trace import Trace

POLICIES = ("random", "uptime_ratio", "longest_idle", "owner_factor", "forecast", "oracle")
KNOWN_DAYS_NEEDED = 14
KNOWN_DAYS_OUT_OF = 56


class Offers:
    """A table with a row for each offer. It has millions, so the columns are packed."""

    def __init__(self) -> None:
        self.machine = array("i")
        self.time = array("q")
        # What came next, in seconds.
        self.free_for = array("i")
        self.known_for = array("i")
        # What the machine knew.
        self.idle = array("i")
        self.uptime_ratio = array("f")
        self.owner_factor = array("f")
        self.chance = {hours: array("d") for hours in CHANCE_HOURS}
        self.switched_on = {hours: array("f") for hours in CHANCE_HOURS}
        self.flat_rate = {hours: array("f") for hours in CHANCE_HOURS}

    def extend(self, other: "Offers") -> None:
        for name, column in vars(self).items():
            if isinstance(column, array):
                column.extend(getattr(other, name))
            else:
                for hours in column:
                    column[hours].extend(getattr(other, name)[hours])

    def ranks(self, policy: str, hours: int) -> Sequence[float]:
        """How the policy ranks each offer for a job of that length. Higher is better."""
        columns: dict[str, Sequence[float]] = {
            "uptime_ratio": self.uptime_ratio,
            "longest_idle": self.idle,
            "owner_factor": self.owner_factor,
            "forecast": self.chance[hours],
            "oracle": self.free_for,
        }
        return bytes(len(self.time)) if policy == "random" else columns[policy]

    def decisions(self, hours: int, fewest: int = 2) -> dict[int, Sequence[int]]:
        """By rising time, the rows of the machines whose next `hours` are known."""
        rows: dict[int, array[int]] = defaultdict(lambda: array("i"))
        for row, (time, known_for) in enumerate(zip(self.time, self.known_for, strict=True)):
            if known_for >= hours * HOUR:
                rows[time].append(row)
        return {time: rows[time] for time in sorted(rows) if len(rows[time]) >= fewest}


def machine_offers(machine: int, name: str, trace: Trace, decisions: range, zone: tzinfo) -> Offers:
    offers = Offers()
    outcomes: dict[int, dict[int, bool]] = {hours: {} for hours in CHANCE_HOURS}
    restart = zlib.crc32(name.encode()) % WEEK
    for start, end, gap in trace.free_spells():
        first = start + QUARTER + (decisions.start - start - QUARTER) % decisions.step
        for time in range(first, end + 1, decisions.step):
            for hours in CHANCE_HOURS:
                if time + hours * HOUR <= gap:
                    outcomes[hours][time] = time + hours * HOUR <= end
            if time in decisions and _is_known_well(trace, time):
                offers.machine.append(machine)
                offers.time.append(time)
                offers.free_for.append(end - time)
                offers.known_for.append(gap - time)
                offers.idle.append(time - start)
                offers.uptime_ratio.append(_uptime_ratio(trace, time, restart))
                offers.owner_factor.append(_owner_factor(trace, time))
    for forecaster in past_forecasters(trace.timeline(), offers.time, of_zone(zone)):
        free = chances_by_hours(forecaster.risks(PER_DAY))
        switched_on = chances_by_hours(forecaster.shutdown_risks(PER_DAY))
        for index, hours in enumerate(CHANCE_HOURS):
            offers.chance[hours].append(round(free[index], 4))  # as `status` has it
            offers.switched_on[hours].append(switched_on[index])
    for hours, column in offers.flat_rate.items():
        column.extend(map(FlatRate(outcomes[hours], hours * HOUR).at, offers.time))
    return offers


def _is_known_well(trace: Trace, time: int) -> bool:
    return trace.known.between(time - KNOWN_DAYS_OUT_OF * DAY, time) >= KNOWN_DAYS_NEEDED * DAY


def _uptime_ratio(trace: Trace, time: int, restart: int) -> float:
    """Uptime ÷ TotalTimeOwnerIdle, for a startd that restarts at one time of every week."""
    uptime = (time - restart) % WEEK
    owned = trace.owner.between(time - uptime, time)
    return uptime / owned if owned else math.inf


def _owner_factor(trace: Trace, time: int) -> float:
    start = time - 30 * DAY
    return owner_factor(Levels(trace.free.between(start, time), trace.owner.between(start, time)))
