"""What a machine's history says about its next 24 hours."""

from pathlib import Path
from typing import NamedTuple

from ownerfactor.forecast import model, quarters, spare
from ownerfactor.forecast.cache import cached
from ownerfactor.forecast.clock import UtcOffset, local
from ownerfactor.history.reader import History
from ownerfactor.levels import DAY, HOUR, QUARTER, Levels

HOURS = (1, 4, 8, 24)


class Outlook(NamedTuple):
    curve: list[float]
    """The chance of no owner and no shutdown for 0, 1, 2 ... quarter hours, up to 24 hours."""
    spare_cpus: int | None
    away_seconds: int
    """Time seen free since the last visit or shutdown, rounded down to a quarter hour."""
    recent_level: float
    """Visits in the last days, as a multiple of what is usual on this machine."""
    shutdown_chance: float
    """The chance that a shutdown is due within 24 hours, leaving the owner aside."""

    @property
    def chances(self) -> dict[int, float]:
        return {hours: self.chance(hours * HOUR) for hours in HOURS}

    def chance(self, seconds: float) -> float:
        """For a job of 0 to 24 hours."""
        return _between(self.curve, seconds / QUARTER)


def outlook(
    history: History, now: int, utc_offset: UtcOffset = local, cache: Path | None = None
) -> Outlook | None:
    """None when the machine's present state is unknown. `history` holds nothing after `now`."""
    latest = history.latest()
    if latest is None or now - latest.end > max(QUARTER, history.step_at(latest.start)):
        return None
    interrupted = _interrupted(latest.levels)
    if not interrupted and latest.levels.free < latest.levels.unknown:
        return None

    midnight = now - now % DAY
    fitted, used = _daily_fit(history, midnight, utc_offset, cache)
    *today, under_way = history.rows(midnight, now - now % QUARTER + QUARTER, QUARTER)
    forecaster = model.Forecaster(fitted, midnight, utc_offset)
    forecaster.see("".join(map(quarters.letter, today)))
    if _interrupted(under_way):
        forecaster.interrupt()

    curve = _from_now(forecaster.curve(), now % QUARTER / QUARTER)
    used = used + [spare.cores_used(row) for row in (*today, under_way)]
    cores = _cores(history, latest.levels, now)
    return Outlook(
        curve=[0.0] * len(curve) if interrupted else curve,
        spare_cpus=spare.spare_cpus(cores, used, now, utc_offset) if cores else None,
        away_seconds=0 if interrupted else forecaster.age * QUARTER,
        recent_level=forecaster.recent_level,
        shutdown_chance=forecaster.shutdown_chance(),
    )


def _daily_fit(
    history: History, midnight: int, utc_offset: UtcOffset, cache: Path | None
) -> tuple[model.Model, list[int]]:
    start = midnight - model.WINDOW

    def compute() -> tuple[model.Model, list[int]]:
        rows = list(history.rows(start, midnight, QUARTER))
        return (
            model.fit("".join(map(quarters.letter, rows)), midnight, utc_offset),
            [spare.cores_used(row) for row in rows[-spare.DAYS * DAY // QUARTER :]],
        )

    # An import or a restore changes the totals.
    totals = [round(seconds) for seconds in history.totals(start, midnight)[:6]]
    zone = [utc_offset(at) for at in range(start, midnight + 1, 7 * DAY)]
    fitted, used = cached(cache, (model.VERSION, midnight, zone, totals), compute)
    return model.Model(*fitted), used


def _interrupted(levels: Levels) -> bool:
    return quarters.letter(levels) in (quarters.OWNER, quarters.OFF)


def _cores(history: History, latest: Levels, now: int) -> int:
    """The machine's size, or 0 if load was not measured lately."""
    seen = latest if latest.load_seen else history.totals(now - spare.DAYS * DAY, now)
    return round(seen.cores / seen.load_seen) if seen.load_seen else 0


def _from_now(curve: list[float], elapsed: float) -> list[float]:
    """The model's curve starts with the quarter under way, of which a share has `elapsed`."""
    so_far = _between(curve, elapsed)
    return [_between(curve, elapsed + ahead) / so_far for ahead in range(len(curve) - 1)]


def _between(curve: list[float], position: float) -> float:
    index, share = divmod(position, 1)
    before = curve[int(index)]
    return before + share * (curve[int(index) + 1] - before) if share else before
