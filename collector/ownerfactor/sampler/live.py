"""Handing the last sample's values to the startd, through cron/live.sh."""

import os
from contextlib import suppress
from pathlib import Path

from ownerfactor.attributes.disclosure import Disclosure
from ownerfactor.attributes.live import live_values
from ownerfactor.attributes.private import needed
from ownerfactor.attributes.withheld import blanks, stopped_values
from ownerfactor.condor.classad import Expiring, Value, plain, render
from ownerfactor.condor.live_cron import live_cron_files
from ownerfactor.files import overwrite
from ownerfactor.history.directory import Files
from ownerfactor.history.sampler_state import LIVE_AD
from ownerfactor.sampler.config import Config
from ownerfactor.sampler.observer import Observation
from ownerfactor.sight import is_visible

_MARGIN = 30


class LiveAd:
    """Its values override the cron's, and the pool hears of any news in it at once."""

    def __init__(self, state_dir: Path) -> None:
        self.sample_time: int | None = None  # of the last sample that the history took
        self._path = state_dir / LIVE_AD
        self._snapshot = Files(state_dir).snapshot
        self._seen: dict[str, Value] = {}
        self._gist: object = None
        self._present: object = None
        self._published = self._news = self._news_for_the_cron = self._blank_until = 0

    def see(self, seen: Observation, now: int, config: Config) -> None:
        # The collector's copy must outlast the cron's delay and the startd's next update.
        until = now + 2 * config.interval + config.update_interval + _MARGIN
        visible = is_visible(seen.faults, seen.notes)
        self._seen = live_values(seen.levels, seen.signals, until, visible)

    def hide_history(self, now: int, config: Config) -> None:
        """Until the cron has run again."""
        self._blank_until = now + config.cron_period + _MARGIN

    def publish(self, now: int, config: Config, disclosure: Disclosure, free_until: int) -> None:
        values = self._values(now, disclosure)
        if now < free_until:
            values["OwnerKeepFree"] = Expiring(True, free_until)
        flags = {name: flag for name, flag in plain(values).items() if isinstance(flag, bool)}
        present = flags.pop("OwnerPresent", None)
        gist = flags, disclosure, free_until, now < self._blank_until, self._history_replaced()
        # After a gap in sampling, as for sleep, the collector's copy may have expired.
        changed = gist != self._gist or abs(now - self._published) > 2 * config.interval + 10
        if changed or present != self._present:
            self._news = max(now, self._news + 1)
            if changed or not present:  # Every chance reads OwnerPresent, so an arrival needs none.
                self._news_for_the_cron = self._news
        self._gist, self._present, self._published = gist, present, now
        if not disclosure.private:  # It tells when the owner last left.
            values["OwnerNews"] = self._news_for_the_cron
        overwrite(self._path, f"# news {self._news}\n{render(values)}".encode())
        for fifo in live_cron_files(config.knobs, "fifo"):
            _wake(fifo)

    def _values(self, now: int, disclosure: Disclosure) -> dict[str, Value]:
        if disclosure.stopped:
            self._seen = {}
            return blanks() | stopped_values(disclosure.stopped)
        values = blanks() if now < self._blank_until else {}
        if disclosure.private:
            # An empty ad would leave the last one in force.
            private = {"OwnerFactorPrivate": True}
            return values | needed(self._seen, disclosure.for_policies) | private
        sampled = {"OwnerSampleTime": self.sample_time} if self.sample_time else {}
        return values | self._seen | sampled

    def _history_replaced(self) -> int:
        """When an import, a restore or an erase last did so."""
        with suppress(OSError):
            return os.stat(self._snapshot).st_mtime_ns
        return 0


def _wake(fifo: str) -> None:
    with suppress(OSError):  # Its startd is down.
        descriptor = os.open(fifo, os.O_WRONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
        with open(descriptor, "wb", buffering=0) as cron:
            cron.write(b"\n")
