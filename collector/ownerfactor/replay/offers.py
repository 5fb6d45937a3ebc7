"""Offers: each time that a machine could have taken a job, what it knew, and what came next."""

import math
import zlib
from array import array
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, tzinfo
from functools import cache

from ownerfactor.attributes.long_term import owner_factor
from ownerfactor.attributes.private import CoarseChances
from ownerfactor.forecast.hindsight import past_chances
from ownerfactor.forecast.outlook import CHANCE_HOURS
from ownerfactor.forecast.scores import FlatRate
from ownerfactor.levels import DAY, HOUR, QUARTER, WEEK, Levels, Span
from ownerfactor.replay.trace import Trace

POLICIES = ("random", "uptime_ratio", "longest_idle", "owner_factor", "forecast", "oracle")
KNOWN_DAYS_NEEDED = 14
KNOWN_DAYS_OUT_OF = 56
# The ad has twice as many, but a longer job is rare, and would double the time that this takes.
_CURVE_HOURS = 24


class Offers:
    """A table with a row for each offer. It has millions, so the columns are packed."""

    def __init__(self, hours: Sequence[float] = CHANCE_HOURS) -> None:
        self.machine = array("i")
        self.time = array("q")
        # What came next, in seconds.
        self.free_for = array("i")
        self.known_for = array("i")
        # What the machine knew.
        self.idle = array("i")
        self.uptime_ratio = array("f")
        self.owner_factor = array("f")
        self.chance = {length: array("d") for length in hours}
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

    def advertised(self, private: bool) -> dict[int, Sequence[float]]:
        """The chances as the negotiator sees them, by a job's length in seconds."""
        if not private:
            return {round(hours * HOUR): column for hours, column in self.chance.items()}
        columns = {round(hours * HOUR): array("d") for hours in self.chance}

        @cache
        def coarse(*steps: float) -> list[float]:
            chances = CoarseChances(dict(zip(CHANCE_HOURS, steps, strict=True)))
            return list(map(chances.chance, columns))

        for row in range(len(self.time)):
            ad = CoarseChances.of(lambda seconds: self.chance[seconds / HOUR][row])  # noqa: B023
            for column, chance in zip(columns.values(), coarse(*ad.by_hours.values()), strict=True):
                column.append(chance)
        return dict(columns)

    def decisions(self, hours: int, fewest: int = 2) -> dict[int, Sequence[int]]:
        """By rising time, the rows of the machines whose next `hours` are known."""
        rows: dict[int, array[int]] = defaultdict(lambda: array("i"))
        for row, (time, known_for) in enumerate(zip(self.time, self.known_for, strict=True)):
            if known_for >= hours * HOUR:
                rows[time].append(row)
        return {time: rows[time] for time in sorted(rows) if len(rows[time]) >= fewest}


def machine_offers(
    machine: int,
    name: str,
    spans: Sequence[Span],
    decisions: range,
    zone: tzinfo,
    lengths: Sequence[float] = CHANCE_HOURS,
) -> Offers:
    """With a chance for each of `lengths`, which are rising hours."""
    trace, offers = Trace(spans), Offers(lengths)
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

    def utc_offset(time: int) -> int:
        offset = datetime.fromtimestamp(time, zone).utcoffset()
        return int(offset.total_seconds()) if offset else 0

    on_curve = [length for length in lengths if length <= _CURVE_HOURS]
    for chances in past_chances(trace.timeline(), offers.time, on_curve, utc_offset):
        chances += [chances[-1] ** (n / on_curve[-1]) for n in lengths[len(on_curve) :]]
        for column_of_length, chance in zip(offers.chance.values(), chances, strict=True):
            column_of_length.append(round(chance, 4))  # as the ad has it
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
