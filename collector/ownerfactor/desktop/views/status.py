"""`ownerfactor status`: the ad, the live values and what lies behind them, in words or JSON."""

import argparse
import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ownerfactor.base import settings
from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.levels import DAY, Levels
from ownerfactor.base.words import count, duration, moment, percent
from ownerfactor.condor.classad import Plain, plain
from ownerfactor.condor.knobs import read_knobs
from ownerfactor.desktop.ad.assess import findings, stale_after
from ownerfactor.desktop.ad.live import live_values
from ownerfactor.desktop.ad.outlook import Outlook, outlook
from ownerfactor.desktop.ad.track_record import TrackRecord, track_record
from ownerfactor.desktop.history.directory import refuse_if_closed
from ownerfactor.desktop.history.reader import read_history
from ownerfactor.desktop.history.sampler_lock import sampler_running
from ownerfactor.desktop.options import add_state_dir, existing_state_dir
from ownerfactor.desktop.sampler_state import SamplerState, is_visible, read_sampler_state

_VOTES = {True: "present", False: "away", None: "blind"}


class MachineStatus(NamedTuple):
    """What `status` shows. The last three are None if the history cannot be read."""

    attributes: dict[str, Plain]
    sampler: SamplerState | None
    sampler_running: bool = False
    month: Levels | None = None
    outlook: Outlook | None = None
    track_record: TrackRecord | None = None


def configure(parser: argparse.ArgumentParser) -> None:
    add_state_dir(parser)
    parser.add_argument("--json", action="store_true", help="print JSON, for programs")


def run(args: argparse.Namespace) -> int:
    state_dir = existing_state_dir(args)
    if not args.json:
        refuse_if_closed(state_dir)
    found = machine_status(state_dir, settings.update_interval(read_knobs()))
    print(json.dumps(status_json(found), indent=2) if args.json else status_text(found))
    return 1 if found.attributes["OwnerFactorStatus"] == "error" else 0


def machine_status(state_dir: Path, update_interval: int | None) -> MachineStatus:
    attributes = plain(findings(state_dir, update_interval=update_interval))
    sampler = read_sampler_state(state_dir)
    found = MachineStatus(attributes, sampler)
    try:
        found = found._replace(sampler_running=sampler_running(state_dir))
        with read_history(state_dir) as history:
            now = max(int(time.time()), history.end)
            latest = history.latest()
            if (
                sampler
                and sampler.signals
                and latest
                and now - latest.end <= stale_after(sampler.interval)
            ):
                visible = is_visible(sampler.faults, sampler.notes)
                attributes |= plain(live_values(latest.levels, sampler.signals, now, visible))
            return found._replace(
                month=history.totals(now - 30 * DAY, now),
                outlook=outlook(history, now) if "OwnerFreeChance" in attributes else None,
                track_record=track_record(history, now),
            )
    except (OwnerFactorError, OSError):
        return found  # the ad's status and reason already say why


def status_json(status: MachineStatus) -> dict[str, object]:
    signals = status.sampler.signals if status.sampler else {}
    record = status.track_record
    return {
        **status.attributes,
        "sampler_running": status.sampler_running,
        "signals": {name: {"present": s.vote, "detail": s.detail} for name, s in signals.items()},
        "faults": status.sampler.faults if status.sampler else {},
        "track_record": record
        and {"forecasts": record.forecasts, "brier": record.brier, "flat_brier": record.flat_brier},
    }


def status_text(status: MachineStatus) -> str:
    ad = status.attributes
    sections = {
        "What it rests on": _history(status),
        "Forecast": _forecast(status.outlook, bool(ad.get("OwnerPresent"))),
        "Past forecasts": _track_record(status.track_record),
        "Now" if status.sampler_running else "Now (the sampler is not running)": _now(status),
    }
    lines = [
        f"OwnerFactor {ad['OwnerFactor']:.2f}  (0 is always in use, 1 is always free)",
        f"Status: {ad['OwnerFactorStatus']} ({ad['OwnerFactorReason']})",
    ]
    for title, section in sections.items():
        if body := [f"  {line}" for line in section]:
            lines += ["", title, *body]
    return "\n".join(lines)


def _history(status: MachineStatus) -> Iterator[str]:
    ad, month = status.attributes, status.month
    if not month or not month.observed:
        yield "Nothing was observed in the last 30 days, so the score is the neutral 0.5."
        return
    unknown = max(30 * DAY - month.observed - month.off, 0)
    shares = {"free": month.free, "owner": month.owner, "off": month.off, "unknown": unknown}
    told = (f"{name} {duration(seconds)}" for name, seconds in shares.items() if seconds >= 1)
    yield f"Last 30 days: {', '.join(told)}."
    yield "The score is free ÷ (free + owner), with one day at 0.5 added to steady it."
    windows = {days: ad.get(f"OwnerFactor{days}d") for days in (1, 7, 30, 365)}
    told = (
        f"{percent(float(s))} of {count(days, 'day')}"
        for days, s in windows.items()
        if s is not None
    )
    yield f"Free when observed: {', '.join(told)}."
    if "OwnerLoad30d" in ad:
        yield f"The owner used {ad['OwnerLoad30d']:.2f} cores on average."
    if "OwnerStatePercent30d" in ad:
        yield (
            f"The startd was in Owner state {ad['OwnerStatePercent30d']:.1f}% of the time, "
            f"and had jobs suspended {ad['OwnerSuspendedPercent30d']:.1f}%."
        )


def _forecast(outlook: Outlook | None, present: bool) -> Iterator[str]:
    if outlook is None:
        yield "None: it needs a recent sample in which some signal could see."
        return
    if present or not any(outlook.chances.values()):
        yield "The owner is here, so the chance that a job is left alone is 0."
    else:
        told = (f"{percent(chance)} for {hours} h" for hours, chance in outlook.chances.items())
        yield f"A job started now is left alone with a chance of {', '.join(told)}."
        away = duration(outlook.away_seconds) if outlook.away_seconds else "under 15 minutes"
        yield f"That goes by the hour of the week, and by how long it has been free: {away}."
        if not 0.75 < outlook.recent_level < 1.33:
            yield f"Lately the owner has come {outlook.recent_level:.1f} times as often as usual."
        if outlook.shutdown_chance >= 0.1:
            yield f"The chance of a shutdown within 24 hours is {percent(outlook.shutdown_chance)}."
    if outlook.spare_cpus is not None:
        yield f"The owner should leave {count(outlook.spare_cpus, 'core')} unused for 4 hours."


def _track_record(record: TrackRecord | None) -> Iterator[str]:
    if not record or not record.forecasts:
        return
    yield (
        f"{count(record.forecasts, 'forecast')} for {record.hours} hours, in {record.days} days. "
        f"Brier score {record.brier:.3f}; a flat rate scores {record.flat_brier:.3f}. "
        "Lower is better."
    )
    for group in record.bins:
        if group.forecasts:
            yield (
                f"Said {percent(group.chance):>4}, came true {percent(group.came_true):>4} "
                f"({count(group.forecasts, 'time')})"
            )


def _now(status: MachineStatus) -> Iterator[str]:
    ad, sampler = status.attributes, status.sampler
    if not sampler:
        yield "No sampler has run here. Start one with `ownerfactor setup execute`."
        return
    if "OwnerSampleTime" in ad:
        load = f" Owner load was {ad['OwnerLoad']:.2f} cores." if "OwnerLoad" in ad else ""
        yield f"The last sample was at {moment(float(ad['OwnerSampleTime']))}.{load}"
    for name, signal in sampler.signals.items():
        yield f"{name:6} {_VOTES[signal.vote]:8} {signal.detail}"
    told = {signal.detail for signal in sampler.signals.values()}
    yield from (
        f"Trouble with {part}: {why}" for part, why in sampler.faults.items() if why not in told
    )
