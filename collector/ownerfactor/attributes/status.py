"""All that `status` tells: the ad, the live values, and what lies behind them."""

import time
from pathlib import Path
from typing import NamedTuple

from ownerfactor.attributes.assess import findings, stale_after
from ownerfactor.attributes.live import live_values
from ownerfactor.condor.classad import Plain, plain
from ownerfactor.errors import OwnerFactorError
from ownerfactor.forecast.outlook import Outlook, outlook
from ownerfactor.forecast.track_record import TrackRecord, track_record
from ownerfactor.history.reader import read_history
from ownerfactor.history.sampler_lock import sampler_running
from ownerfactor.history.sampler_state import SamplerState, read_sampler_state
from ownerfactor.levels import DAY, Levels
from ownerfactor.sight import is_visible


class MachineStatus(NamedTuple):
    attributes: dict[str, Plain]
    sampler: SamplerState | None
    sampler_running: bool = False
    month: Levels | None = None
    outlook: Outlook | None = None
    track_record: TrackRecord | None = None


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
