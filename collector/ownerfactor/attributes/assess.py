"""The whole of the cron's ad. It always has a status, since silence leaves old values in force."""

import time
from pathlib import Path

from ownerfactor import __version__, settings
from ownerfactor.attributes.chances import forecast_values
from ownerfactor.attributes.disclosure import read_disclosure
from ownerfactor.attributes.long_term import NEUTRAL, long_term, windows
from ownerfactor.attributes.private import private_ad
from ownerfactor.attributes.withheld import is_forecast, stopped_status, stopped_values
from ownerfactor.condor.classad import Value
from ownerfactor.errors import NoHistory, OwnerFactorError
from ownerfactor.forecast.outlook import outlook
from ownerfactor.history.ageing import kept_for
from ownerfactor.history.reader import History, read_history
from ownerfactor.history.sampler_state import read_sampler_state
from ownerfactor.levels import DAY, HOUR, MINUTE
from ownerfactor.sight import blindness

CRON_PERIOD = settings.CRON_PERIOD.read({})
LEARNING_DAYS = 7
FORECAST_CACHE = "forecast.cache"


def assess(
    state_dir: Path,
    at: int | None = None,
    update_interval: int | None = None,
    period: int = CRON_PERIOD,
) -> dict[str, Value]:
    """The `findings` as they are advertised. Never raises."""
    values = findings(state_dir, at, update_interval, period)
    disclosure = read_disclosure(state_dir)
    if values["OwnerFactorStatus"] == disclosure.stopped:
        about_us = ("OwnerFactorVersion", "OwnerUpdateInterval")
        kept = {name: values[name] for name in about_us if name in values}
        return stopped_values(disclosure.stopped) | kept
    return private_ad(values, disclosure.for_policies) if disclosure.private else values


def findings(
    state_dir: Path,
    at: int | None = None,
    update_interval: int | None = None,
    period: int = CRON_PERIOD,
) -> dict[str, Value]:
    """Never raises. With `at`, nothing later than that time is used."""
    now = int(time.time()) if at is None else at
    values: dict[str, Value] = {"OwnerFactor": NEUTRAL}
    sampler = read_sampler_state(state_dir)
    blind = blindness(sampler.faults, sampler.notes) if sampler and at is None else None
    try:
        with read_history(state_dir) as history:
            status, reason = _read(
                values,
                history if at is None else history.until(at),
                now,
                # Coarse rows make a past time's last sample look older than it was.
                patience=stale_after(sampler.interval if sampler else None)
                + (history.step_at(now) if now < history.end else 0),
                expiry=now + 3 * period + (update_interval or settings.USUAL_UPDATE_INTERVAL),
                cache=state_dir / FORECAST_CACHE if at is None else None,
                blind=blind,
                settled=learning_seconds(state_dir),
            )
    except NoHistory as absent:
        status, reason = "learning", str(absent)
    except (OwnerFactorError, OSError) as error:
        status, reason = "error", str(error)
    except Exception as error:
        status, reason = "error", f"unexpected {type(error).__name__}: {error}"
    if status == "stale" and sampler and at is None and "history" in sampler.faults:
        reason += f": {sampler.faults['history']}"
    values |= {"OwnerFactorStatus": status, "OwnerFactorReason": reason}
    if at is None and (stopped := read_disclosure(state_dir).stopped_at(now)):
        values = {name: value for name, value in values.items() if not is_forecast(name)}
        values |= stopped_status(stopped)
    values["OwnerFactorVersion"] = __version__
    if sampler:
        values["OwnerSampleInterval"] = sampler.interval
    if update_interval:
        values["OwnerUpdateInterval"] = update_interval
    return values


def learning_seconds(state_dir: Path) -> int:
    """With a short --keep, a machine would otherwise be learning for ever."""
    return min(LEARNING_DAYS * DAY, kept_for(state_dir) // 2)


def stale_after(interval: int | None) -> int:
    return 5 * max(MINUTE, interval or 0)


def _read(
    values: dict[str, Value],
    history: History,
    now: int,
    patience: int,
    expiry: int,
    cache: Path | None,
    blind: str | None,
    settled: int,
) -> tuple[str, str]:
    """Add what the history gives to `values`, and return the status and its reason."""
    # After the clock has stepped back, the history runs ahead of it for a while.
    latest = max(now, history.end)
    totals = windows(history, latest)
    values |= long_term(totals)
    if (sampled := history.last_sample_time()) is None:
        return ("error", blind) if blind else ("learning", "nothing has been observed yet")
    values["OwnerSampleTime"] = sampled
    if latest - now > DAY:
        return "error", f"the clock is {_roughly(latest - now)} behind the history"
    if latest - sampled > patience:
        return "stale", f"the last sample was {_roughly(latest - sampled)} ago"
    if blind:  # A forecast would know none of the owner's visits, and attract the longest jobs.
        return "error", blind
    if forecast := outlook(history, latest, cache=cache):
        values |= forecast_values(forecast, latest, expiry)
    observed = f"{_roughly(totals[30].observed)} observed in the last 30 days"
    if totals[30].observed < settled:
        return "learning", f"only {observed}; the score settles after {_roughly(settled)}"
    return "ok", observed


def _roughly(seconds: float) -> str:
    for unit, name in ((DAY, "days"), (HOUR, "hours"), (MINUTE, "minutes")):
        if seconds >= 2 * unit:
            return f"{seconds // unit:.0f} {name}"
    return f"{seconds:.0f} s"
