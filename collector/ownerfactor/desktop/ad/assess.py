"""What a history says now, and how much of that the pool is told.

There is always a status, since a cron that prints nothing leaves its old values in force.
"""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ownerfactor import __version__
from ownerfactor.base import settings
from ownerfactor.base.errors import NoHistory, OwnerFactorError
from ownerfactor.base.levels import DAY, HOUR, MINUTE, QUARTER
from ownerfactor.base.words import duration
from ownerfactor.condor.classad import Expiring, Value
from ownerfactor.desktop.ad.chances import (
    FINISH_CHANCE,
    FREE_CHANCE,
    Chances,
    Prospect,
    chances_by_length,
    chances_for_job,
)
from ownerfactor.desktop.ad.disclosure import private_ad, read_disclosure
from ownerfactor.desktop.ad.outlook import Outlook, chance_between, outlook
from ownerfactor.desktop.history.ageing import kept_for
from ownerfactor.desktop.history.reader import History, read_history, windows
from ownerfactor.desktop.sampler_state import SamplerState, blindness, read_sampler_state
from ownerfactor.model.forecast import quarters
from ownerfactor.model.forecast.clock import local
from ownerfactor.model.forecast.coarse import CHANCE_HOURS, coarse
from ownerfactor.model.forecast.visits import REMEMBERED, Visits
from ownerfactor.model.score import NEUTRAL, NO_HISTORY, long_term, rounded
from ownerfactor.model.stay import finish_chance

CRON_PERIOD = settings.CRON_PERIOD.read({})
LEARNING_DAYS = 7
FORECAST_CACHE = "forecast.cache"

_QUARTERS_AHEAD = 7  # enough to outlast the cron's lease, and the forecast's life after it


class AdOptions(NamedTuple):
    """The settings of the startd that the ad is for."""

    update_interval: int | None = None
    cron_period: int = CRON_PERIOD
    private: bool = False
    keeps_suspended: bool = False

    @property
    def forecast_lasts(self) -> int:
        return settings.forecast_lasts(self.cron_period, self.update_interval)


class Assessment(NamedTuple):
    values: dict[str, Value]
    outlook: Outlook | None = None
    coming: Sequence[Prospect] = ()


def assess(state_dir: Path, at: int | None = None) -> dict[str, Value]:
    """What the pool is told, for a startd with the usual settings."""
    return for_the_pool(state_dir, at, AdOptions()).values


def for_the_pool(state_dir: Path, at: int | None, options: AdOptions) -> Assessment:
    """The cron's ad. Never raises. With `at`, nothing later than that time is used."""
    now = int(time.time()) if at is None else at
    disclosure = read_disclosure(state_dir)
    is_stopped = at is None and disclosure.stopped_at(now)
    found = Assessment({}) if is_stopped else _examine(state_dir, at, now, options)
    if "OwnerSampleTime" in found.values or found.values.get("OwnerFactorStatus") == "error":
        values = rounded(found.values)
    else:  # A new machine and one whose owner has stopped the recording must look alike.
        values = dict(NO_HISTORY)
    if found.outlook:
        chances = found.coming[0].chances
        values |= _chance_values(chances, found.outlook, now + options.forecast_lasts)
    values |= _about_us(options.update_interval)
    if options.private or disclosure.private:
        values = private_ad(values, disclosure.for_policies)
    return found._replace(values=values)


def findings(
    state_dir: Path, at: int | None = None, update_interval: int | None = None
) -> dict[str, Value]:
    """The ad's attributes, unrounded and with nothing withheld, for this machine's own commands."""
    now = int(time.time()) if at is None else at
    values, forecast, _ = _examine(state_dir, at, now, AdOptions(update_interval))
    if at is None and (why := read_disclosure(state_dir).stopped_at(now)):
        reason = f"the owner has {why}, so nothing is recorded; this is no fault"
        values |= {"OwnerFactorStatus": why, "OwnerFactorReason": reason}
    elif forecast:
        exact = {FREE_CHANCE: [round(chance, 4) for chance in forecast.chances.values()]}
        values |= _chance_values(exact, forecast, now)
    return values | _about_us(update_interval)


def learning_seconds(state_dir: Path) -> int:
    """How much must be observed for the score to settle. A short `--keep` lowers that."""
    return min(LEARNING_DAYS * DAY, kept_for(state_dir) // 2)


def stale_after(interval: int | None) -> int:
    """The seconds without a sample after which the history counts as stale."""
    return 5 * max(MINUTE, interval or 0)


def _chance_values(chances: Chances, forecast: Outlook, until: int) -> dict[str, Value]:
    values = chances_by_length(chances, until, forecast.taken)
    values |= chances_for_job(chances, forecast.taken)
    if forecast.spare_cpus is not None:
        values["OwnerSpareCpus"] = Expiring(forecast.spare_cpus, until)
    return values


def _about_us(update_interval: int | None) -> dict[str, Value]:
    interval = {"OwnerUpdateInterval": update_interval} if update_interval else {}
    return {"OwnerFactorVersion": __version__, **interval}


def _examine(state_dir: Path, at: int | None, now: int, options: AdOptions) -> Assessment:
    """The long-term values and the status, and the forecast if there is one. Never raises."""
    values: dict[str, Value] = {"OwnerFactor": NEUTRAL}
    found = Assessment(values)
    sampler = read_sampler_state(state_dir)
    try:
        with read_history(state_dir) as whole:
            history = whole if at is None else whole.until(at)
            # After the clock has stepped back, the history runs ahead of it for a while.
            latest = max(now, history.end)
            totals = windows(history, latest)
            values |= long_term(totals)
            if (sampled := history.last_sample_time()) is not None:
                values["OwnerSampleTime"] = sampled
            # Coarse rows make a past time's last sample look older than it was.
            slack = whole.step_at(now) if now < whole.end else 0
            trouble = _trouble(history, now, slack, sampler, is_live=at is None)
            status, reason = trouble or _progress(totals[30].observed, learning_seconds(state_dir))
            cache = state_dir / FORECAST_CACHE if at is None else None
            forecast = None if trouble else outlook(history, latest, local, cache, _QUARTERS_AHEAD)
            if forecast:
                coming = coming_chances(forecast, history, now, options.keeps_suspended)
                found = Assessment(values, forecast, coming)
    except NoHistory as absent:
        status, reason = "learning", str(absent)
    except (OwnerFactorError, OSError) as error:
        status, reason = "error", str(error)
    except Exception as error:
        status, reason = "error", f"unexpected {type(error).__name__}: {error}"
    values |= {"OwnerFactorStatus": status, "OwnerFactorReason": reason}
    if sampler:
        values["OwnerSampleInterval"] = sampler.interval
    return found


def _trouble(
    history: History, now: int, slack: int, sampler: SamplerState | None, is_live: bool
) -> tuple[str, str] | None:
    """The status and its reason, if there can be no forecast."""
    faults, notes = (sampler.faults, sampler.notes) if sampler and is_live else ({}, {})
    # A forecast would know none of an unseen owner's visits, and attract the longest jobs.
    blind = blindness(faults, notes)
    if (sampled := history.last_sample_time()) is None:
        return ("error", blind) if blind else ("learning", "nothing has been observed yet")
    if history.end - now > DAY:
        return "error", f"the clock is {duration(history.end - now)} behind the history"
    age = max(now, history.end) - sampled
    if age > stale_after(sampler.interval if sampler else None) + slack:
        why = f": {faults['history']}" if "history" in faults else ""
        return "stale", f"the last sample was {duration(age)} ago{why}"
    return ("error", blind) if blind else None


def _progress(observed: float, settled: int) -> tuple[str, str]:
    seen = f"{duration(observed)} observed in the last 30 days"
    if observed < settled:
        return "learning", f"only {seen}; the score settles after {duration(settled)}"
    return "ok", seen


def coming_chances(
    outlook: Outlook, history: History, now: int, keeps_suspended: bool
) -> list[Prospect]:
    """For each coming quarter hour: with no visit until then, and after one in each quarter."""
    first = now - now % QUARTER
    starts = range(first, first + _QUARTERS_AHEAD * QUARTER, QUARTER)
    like: dict[int, Sequence[int]] = {}
    if keeps_suspended:
        past = quarters.letters(history.rows(first - REMEMBERED, first, QUARTER))
        visits = Visits(first - REMEMBERED, past, local)
        like = {start: visits.like(start) for start in starts}

    def prospect(start: int, last_visit: int, forecast: Outlook) -> Prospect:
        ahead = max((start - first) / QUARTER, forecast.elapsed)
        free = _by_length(forecast.risks, ahead)
        chances = {FREE_CHANCE: coarse(free)}
        if keeps_suspended:
            switched_on = _by_length(forecast.shutdown_risks, ahead)
            chances[FINISH_CHANCE] = coarse(map(finish_chance, free, switched_on))
        return Prospect(start, start + QUARTER, last_visit, chances, like.get(start, ()))

    cases = {0: outlook, **dict(zip(starts, outlook.after_visits, strict=True))}
    return [
        prospect(start, last_visit, forecast)
        for start in starts
        for last_visit, forecast in cases.items()
        if last_visit <= start
    ]


def _by_length(risks: Sequence[float], start: float) -> list[float]:
    return [chance_between(risks, start, hours * HOUR) for hours in CHANCE_HOURS]
