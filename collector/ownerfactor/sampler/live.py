"""Handing the last sample's values to the startd."""

from pathlib import Path

from ownerfactor.attributes.live import live_values
from ownerfactor.condor.classad import render
from ownerfactor.files import overwrite
from ownerfactor.history.sampler_state import LIVE_AD
from ownerfactor.sampler.config import Config
from ownerfactor.sampler.observer import Observation

_MARGIN = 30


class LiveAd:
    def __init__(self, state_dir: Path) -> None:
        self._path = state_dir / LIVE_AD

    def publish(self, seen: Observation, now: int, config: Config) -> None:
        # The collector's copy must outlast the cron's delay and the startd's next update.
        until = now + 2 * config.interval + config.update_interval + _MARGIN
        overwrite(self._path, render(live_values(seen.levels, seen.signals, until)).encode())
