"""Handing the last sample's values to the startd, through cron/live.sh."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ownerfactor.base import settings
from ownerfactor.base.files import overwrite
from ownerfactor.base.levels import UNKNOWN
from ownerfactor.condor.classad import Expiring, Value, plain, render
from ownerfactor.desktop.ad.chances import Prospect, chances_by_length, read_prospect
from ownerfactor.desktop.ad.disclosure import Disclosure, private_part
from ownerfactor.desktop.ad.live import FROM_THE_HISTORY, live_cron_files, live_values
from ownerfactor.desktop.history.directory import Files
from ownerfactor.desktop.sampler.config import Config
from ownerfactor.desktop.sampler.observer import Observation
from ownerfactor.desktop.sampler.stays import StayPermit
from ownerfactor.desktop.sampler_state import LIVE_AD, is_visible
from ownerfactor.model.score import NO_HISTORY

_MARGIN = 30  # seconds, for a sample or a run of the cron that comes late


class LiveAd:
    """The attributes that follow each sample. In the startd they override the cron's."""

    def __init__(self, state_dir: Path) -> None:
        self.sample_time: int | None = None  # of the last sample that the history took
        self.stays = StayPermit()
        self._state_dir = state_dir
        self._seen = live_values(UNKNOWN, {}, 0)
        self._chances: dict[str, Value] = {}
        self._news = _News()
        self._was_stopped = False
        self._hiding_until = 0

    def see(self, seen: Observation, now: int, config: Config) -> None:
        """Take in a sample, and the chances that the cron has left for this quarter hour."""
        # The collector's copy must outlast the next sample and the startd's next update.
        until = now + 2 * config.interval + config.update_interval + _MARGIN
        visible = is_visible(seen.faults, seen.notes)
        self._seen = live_values(seen.levels, seen.signals, until, visible)

        coming = read_prospect(self._state_dir, now) or Prospect(now, now, chances={}, visits=())
        lasts = settings.forecast_lasts(config.cron_period, config.update_interval)
        chances = chances_by_length(coming.chances, now + lasts, taken=seen.levels.owner > 0)
        # The chances assume that the machine is free now, which a blind sampler cannot know.
        is_watching = seen.levels.observed > 0 and visible is not False
        self._chances = chances if is_watching else _undefined(chances)
        self.stays.see(seen.levels, is_watching, coming.visits, now, config)

    def hide_history(self, now: int, config: Config) -> None:
        """Mask what the cron has advertised from the history, until it has run again."""
        self._hiding_until = now + config.cron_period + _MARGIN
        self._chances = {}

    def publish(self, now: int, config: Config, disclosure: Disclosure, free_until: int) -> None:
        """Write as much as the pool may be told, and wake live.sh."""
        if disclosure.stopped and not self._was_stopped:
            self.hide_history(now, config)
        self._was_stopped = bool(disclosure.stopped)
        is_hiding = now < self._hiding_until

        values = self._seen | {"OwnerSampleTime": self.sample_time}
        if not disclosure.stopped:
            values |= self._chances
        # False is printed too, since the startd's policy keeps a value that is no longer printed.
        values["OwnerKeepFree"] = Expiring(True, free_until) if now < free_until else False

        circumstances = disclosure, free_until, is_hiding, self._history_replaced_at()
        self._news.look_at(values, circumstances, now, config.interval)
        values |= self.stays.values(config) | {"OwnerNews": self._news.for_the_cron}

        if is_hiding:
            values = _undefined(FROM_THE_HISTORY) | NO_HISTORY | values
        if disclosure.private:
            values = private_part(values, disclosure.for_policies)
        text = f"# news {self._news.for_the_pool}\n{render(values)}"
        overwrite(self._state_dir / LIVE_AD, text.encode())
        for fifo in live_cron_files(config.knobs, "fifo"):
            _wake(fifo)

    def _history_replaced_at(self) -> int:
        """When an import, a restore or an erase last rewrote the history."""
        with suppress(OSError):
            return os.stat(Files(self._state_dir).snapshot).st_mtime_ns
        return 0


class _News:
    """Two numbers that change when there is news, which is a change in anything but a number."""

    def __init__(self) -> None:
        self.for_the_pool = 0  # When it changes, live.sh has the startd tell the collector at once.
        self.for_the_cron = 0  # When it changes, the cron's lease ends.
        self._state: object = None
        self._present: bool | None = None
        self._looked_at = 0

    def look_at(
        self, values: dict[str, Value], circumstances: object, now: int, interval: int
    ) -> None:
        flags = {name: flag for name, flag in plain(values).items() if isinstance(flag, bool)}
        present = flags.pop("OwnerPresent", None)
        state = flags, circumstances
        # After a gap in sampling, as for sleep, the collector's copy may have expired.
        follows_a_gap = abs(now - self._looked_at) > 2 * interval + 10
        has_changed = state != self._state or follows_a_gap
        if has_changed or present != self._present:
            # Random, since a time or a count would tell the pool when or how often the owner came.
            self.for_the_pool = int.from_bytes(os.urandom(3), "big")
            # The owner's arrival alone needs no run of the cron: the chances are then simply 0.
            if has_changed or not present:
                self.for_the_cron = self.for_the_pool
        self._state, self._present, self._looked_at = state, present, now


def _undefined(names: Iterable[str]) -> dict[str, Value]:
    return dict.fromkeys(names)


def _wake(fifo: str) -> None:
    with suppress(OSError):  # Its startd is down.
        descriptor = os.open(fifo, os.O_WRONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
        with open(descriptor, "wb", buffering=0) as cron:
            cron.write(b"\n")
