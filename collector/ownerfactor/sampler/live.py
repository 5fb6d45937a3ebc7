"""Handing the last sample's values to the startd, through cron/live.sh."""

import os
from contextlib import suppress
from pathlib import Path

from ownerfactor.attributes.live import live_values
from ownerfactor.condor.classad import plain, render
from ownerfactor.condor.live_cron import live_cron_files
from ownerfactor.files import overwrite
from ownerfactor.history.sampler_state import LIVE_AD
from ownerfactor.sampler.config import Config
from ownerfactor.sampler.observer import Observation
from ownerfactor.sight import is_visible

_MARGIN = 30


class LiveAd:
    def __init__(self, state_dir: Path) -> None:
        self._path = state_dir / LIVE_AD
        self._flags: dict[str, bool] = {}
        self._published = self._news = 0

    def publish(self, seen: Observation, now: int, config: Config) -> None:
        # The collector's copy must outlast the cron's delay and the startd's next update.
        until = now + 2 * config.interval + config.update_interval + _MARGIN
        values = live_values(seen.levels, seen.signals, until, is_visible(seen.faults, seen.notes))
        flags = {name: flag for name, flag in plain(values).items() if isinstance(flag, bool)}
        # After a gap in sampling, as for sleep, the collector's copy may have expired.
        if flags != self._flags or abs(now - self._published) > 2 * config.interval + 10:
            self._news = max(now, self._news + 1)
        self._flags, self._published = flags, now
        overwrite(self._path, f"# news {self._news}\n{render(values)}".encode())
        for fifo in live_cron_files(config.knobs, "fifo"):
            _wake(fifo)


def _wake(fifo: Path) -> None:
    with suppress(OSError):  # Its startd is down.
        descriptor = os.open(fifo, os.O_WRONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
        with open(descriptor, "wb", buffering=0) as cron:
            cron.write(b"\n")
