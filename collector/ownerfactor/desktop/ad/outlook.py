"""What a machine's history says about its next day."""

import sys
import zlib
from array import array
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ownerfactor.base.files import overwrite, read_working_file
from ownerfactor.base.levels import DAY, HOUR, QUARTER, WEEK, Levels
from ownerfactor.desktop.history.reader import History
from ownerfactor.model.forecast import quarters, spare
from ownerfactor.model.forecast.clock import PER_DAY, PER_WEEK, UtcOffset, local
from ownerfactor.model.forecast.coarse import CHANCE_HOURS
from ownerfactor.model.forecast.constants import SHIPPED
from ownerfactor.model.forecast.forecaster import Forecaster, chance, learning_starts
from ownerfactor.model.forecast.model import VERSION, Model
from ownerfactor.model.forecast.quarters import FREE, OWNER, UNKNOWN

_LOADS_KEPT = spare.DAYS * PER_DAY


class Outlook(NamedTuple):
    taken: bool
    """The owner is here, or the machine is off."""
    risks: list[float]
    """For each quarter hour from the one under way, if the machine is free from now on."""
    shutdown_risks: list[float]
    """The part of `risks` that is not the owner's."""
    elapsed: float
    """The share of the first quarter that has gone."""
    spare_cpus: int | None
    away_seconds: int
    """Time seen free since the last visit or shutdown, rounded down to a quarter hour."""
    recent_level: float
    """The owner's visits in the last week, as a multiple of what is usual on this machine."""
    after_visits: Sequence["Outlook"] = ()
    """What it will be if the owner is last here in the quarter under way, in the next, etc."""

    @property
    def chances(self) -> dict[int, float]:
        return {hours: self.chance(hours * HOUR) for hours in CHANCE_HOURS}

    @property
    def shutdown_chance(self) -> float:
        """The chance of a shutdown within 24 hours, if the owner stays away."""
        return 1 - chance_between(self.shutdown_risks, self.elapsed, DAY)

    def chance(self, seconds: float) -> float:
        """The chance of no owner and no shutdown for that long, up to a day."""
        return 0.0 if self.taken else chance_between(self.risks, self.elapsed, seconds)


def chance_between(risks: Sequence[float], start: float, seconds: float) -> float:
    """The chance of getting through so many seconds of risks, from `start` quarters into them."""

    def risk_until(quarter: float) -> float:
        whole, part = divmod(quarter, 1)
        return sum(risks[: int(whole)]) + part * risks[int(whole)]

    return chance([risk_until(start + seconds / QUARTER) - risk_until(start)])


def outlook(
    history: History,
    now: int,
    utc_offset: UtcOffset = local,
    cache: Path | None = None,
    visits_ahead: int = 0,
) -> Outlook | None:
    """The forecast from a history that ends by `now`. None if the present state is unknown.

    `after_visits` is filled in for `visits_ahead` quarters.
    """
    latest = history.latest()
    if latest is None or now - latest.end > max(QUARTER, history.step_at(latest.start)):
        return None
    taken = quarters.letter(latest.levels) not in (FREE, UNKNOWN)
    if not taken and latest.levels.free < latest.levels.unknown:
        return None

    midnight = now - now % DAY
    recent_level, *fit = _daily_fit(history, midnight, utc_offset, cache)
    rows = list(history.rows(midnight - QUARTER, now - now % QUARTER + QUARTER, QUARTER))
    letters = quarters.letters(rows)  # from one before midnight, which may have been dozing
    today, under_way = letters[1:-1], letters[-1]
    forecaster = Forecaster(Model.load(fit[_LOADS_KEPT:]), midnight, utc_offset)
    forecaster.see(today)

    used = fit[:_LOADS_KEPT] + [spare.cores_used(row) for row in rows[1:]]
    cores = _cores(history, latest.levels, now)
    spare_cpus = spare.spare_cpus(cores, used, now, utc_offset) if cores else None
    horizon = PER_DAY + 1 + visits_ahead

    def after(coming: str) -> Outlook:
        later = forecaster.copy()
        later.see(coming)
        risks, shutdown_risks = later.risks(horizon), later.shutdown_risks(horizon)
        # What remains of a quarter in which the owner leaves is taken to be like the next.
        return Outlook(
            taken=taken,
            risks=risks[:1] * len(coming) + risks,
            shutdown_risks=shutdown_risks[:1] * len(coming) + shutdown_risks,
            elapsed=now % QUARTER / QUARTER,
            spare_cpus=spare_cpus,
            away_seconds=0 if taken else later.model.away * QUARTER,
            recent_level=recent_level,
        )

    meanwhile = under_way + (OWNER if taken else FREE) * visits_ahead
    after_visits = [after(meanwhile[:ahead] + OWNER) for ahead in range(visits_ahead)]
    present = after("" if under_way in (FREE, UNKNOWN) else under_way)
    return present._replace(after_visits=after_visits)


def _daily_fit(
    history: History, midnight: int, utc_offset: UtcOffset, cache: Path | None
) -> list[float]:
    """The recent level, the cores used in the last quarters, and the model, at a UTC midnight."""
    start = learning_starts(midnight)

    def compute() -> list[float]:
        past = quarters.letters(history.rows(start, midnight, QUARTER))
        forecaster = Forecaster(Model(), start, utc_offset)
        forecaster.see(past)
        lately = history.rows(midnight - spare.DAYS * DAY, midnight, QUARTER)
        return [_recent_level(past), *map(spare.cores_used, lately), *forecaster.model.save()]

    # An import or a restore changes the totals.
    totals = history.totals(start, midnight)
    seconds = totals.free, totals.owner, totals.off, totals.slots_seen, totals.owner_load
    content = list(map(round, seconds))
    zone = [utc_offset(time) for time in range(midnight, start, -WEEK)]
    return cached(cache, (VERSION, tuple(SHIPPED), midnight, zone, content), compute)


def _recent_level(past: str) -> float:
    def visits(letters: str) -> int:
        return letters.count(FREE + OWNER)

    def known(letters: str) -> int:
        return len(letters) - letters.count(UNKNOWN)

    week = past[-PER_WEEK:]
    usual = visits(past) * known(week) / max(1, known(past))
    return (visits(week) + 1) / (usual + 1)


def _cores(history: History, latest: Levels, now: int) -> int:
    """The machine's size, or 0 if load was not measured lately."""
    seen = latest if latest.load_seen else history.totals(now - spare.DAYS * DAY, now)
    return round(seen.cores / seen.load_seen) if seen.load_seen else 0


def cached(path: Path | None, key: object, compute: Callable[[], list[float]]) -> list[float]:
    """The numbers that `compute` gives, from the file if it holds them intact under that key."""
    if path is None:
        return compute()
    with suppress(OSError):
        seal, _, body = read_working_file(path).partition(b"\n")
        if seal == _seal(key, body):
            return array("d", body).tolist()
    numbers = compute()
    body = array("d", numbers).tobytes()
    with suppress(OSError):
        overwrite(path, _seal(key, body) + b"\n" + body)
    return numbers


def _seal(key: object, body: bytes) -> bytes:
    return f"{key!r} {sys.byteorder} {zlib.crc32(body)}".encode()
