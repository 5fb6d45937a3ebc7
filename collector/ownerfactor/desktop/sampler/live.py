"""Handing the last sample's values to the startd, through cron/live.sh."""

import os
from contextlib import suppress
from pathlib import Path

from ownerfactor.base import settings
from ownerfactor.base.files import overwrite
from ownerfactor.base.levels import UNKNOWN
from ownerfactor.condor.classad import Expiring, Value, plain, render
from ownerfactor.desktop.ad.chances import chances_by_length, read_coming
from ownerfactor.desktop.ad.disclosure import Disclosure, needed
from ownerfactor.desktop.ad.live import FROM_THE_HISTORY, live_cron_files, live_values
from ownerfactor.desktop.history.directory import Files
from ownerfactor.desktop.sampler.config import Config
from ownerfactor.desktop.sampler.observer import Observation
from ownerfactor.desktop.sampler.stays import Stays
from ownerfactor.desktop.sampler_state import LIVE_AD, is_visible
from ownerfactor.model.score import NO_HISTORY

_MARGIN = 30


class LiveAd:
    """Its values override the cron's. A change in anything but its numbers is news.

    The pool hears of news at once. The cron runs again after any news but the owner's arrival,
    since the chances here are then 0 anyway.
    """

    def __init__(self, state_dir: Path) -> None:
        self.sample_time: int | None = None  # of the last sample that the history took
        self.stays = Stays()
        self._state_dir = state_dir
        self._seen = live_values(UNKNOWN, {}, 0)
        self._chances: dict[str, Value] = {}
        self._last_state: object = None
        self._was_present: object = None
        self._was_stopped = False
        self._published = self._hiding_until = 0
        self._news = self._news_for_the_cron = 0

    def see(self, seen: Observation, now: int, config: Config) -> None:
        # The collector's copy must outlast the next sample and the startd's next update.
        until = now + 2 * config.interval + config.update_interval + _MARGIN
        visible = is_visible(seen.faults, seen.notes)
        self._seen = live_values(seen.levels, seen.signals, until, visible)
        coming = read_coming(self._state_dir, now)
        lasts = settings.forecast_lasts(config.cron_period, config.update_interval)
        taken = seen.levels.owner > 0
        is_watching = seen.levels.observed > 0 and visible is not False
        chances = chances_by_length(coming.chances, now + lasts, taken) if coming else {}
        self._chances = chances if is_watching else dict.fromkeys(chances)
        self.stays.see(seen.levels, is_watching, coming.visits if coming else (), now, config)

    def hide_history(self, now: int, config: Config) -> None:
        """Until the cron has run again."""
        self._hiding_until = now + config.cron_period + _MARGIN
        self._chances = {}

    def publish(self, now: int, config: Config, disclosure: Disclosure, free_until: int) -> None:
        if disclosure.stopped and not self._was_stopped:
            self.hide_history(now, config)
        self._was_stopped = bool(disclosure.stopped)
        # The startd's policy keeps a value that is no longer printed, so each is printed always.
        values = self._seen | {"OwnerSampleTime": self.sample_time}
        values |= {} if disclosure.stopped else self._chances
        values["OwnerKeepFree"] = Expiring(True, free_until) if now < free_until else False
        self._count_news(values, (disclosure, free_until, now < self._hiding_until), now, config)
        values |= self.stays.values(config) | {"OwnerNews": self._news_for_the_cron}
        if now < self._hiding_until:
            values = dict.fromkeys(FROM_THE_HISTORY) | NO_HISTORY | values
        if disclosure.private:
            values = needed(values, disclosure.for_policies)
        overwrite(self._state_dir / LIVE_AD, f"# news {self._news}\n{render(values)}".encode())
        for fifo in live_cron_files(config.knobs, "fifo"):
            _wake(fifo)

    def _count_news(
        self, values: dict[str, Value], choices: object, now: int, config: Config
    ) -> None:
        flags = {name: flag for name, flag in plain(values).items() if isinstance(flag, bool)}
        present = flags.pop("OwnerPresent", None)
        state = flags, choices, self._history_replaced()
        # After a gap in sampling, as for sleep, the collector's copy may have expired.
        changed = state != self._last_state or abs(now - self._published) > 2 * config.interval + 10
        if changed or present != self._was_present:
            self._news = int.from_bytes(os.urandom(3), "big")  # A time or a count would tell tales.
            if changed or not present:
                self._news_for_the_cron = self._news
        self._last_state, self._was_present, self._published = state, present, now

    def _history_replaced(self) -> int:
        """When an import, a restore or an erase last did so."""
        with suppress(OSError):
            return os.stat(Files(self._state_dir).snapshot).st_mtime_ns
        return 0


def _wake(fifo: str) -> None:
    with suppress(OSError):  # Its startd is down.
        descriptor = os.open(fifo, os.O_WRONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
        with open(descriptor, "wb", buffering=0) as cron:
            cron.write(b"\n")
