"""Handing the last sample's values to the startd, through cron/live.sh."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ownerfactor.base import settings
from ownerfactor.base.files import modified_at, overwrite
from ownerfactor.base.levels import UNKNOWN
from ownerfactor.condor.classad import Expiring, Value, plain, render
from ownerfactor.desktop.ad.chances import SavedProspects, chances_by_length
from ownerfactor.desktop.ad.disclosure import Disclosure, private_part
from ownerfactor.desktop.ad.live import FROM_THE_HISTORY, live_cron_files, live_values
from ownerfactor.desktop.history.directory import Files
from ownerfactor.desktop.sampler.config import Config
from ownerfactor.desktop.sampler.observer import Observation
from ownerfactor.desktop.sampler.stays import StayPermit
from ownerfactor.desktop.sampler_state import LIVE_AD, is_visible
from ownerfactor.model.forecast.quarters import LONGEST_BLIP
from ownerfactor.model.score import NO_HISTORY

_MARGIN = 30  # seconds, for a sample or a run of the cron that comes late


class LiveAd:
    """The attributes that follow each sample. In the startd they override the cron's."""

    def __init__(self, state_dir: Path) -> None:
        self.sample_time: int | None = None  # of the last sample that the history took
        self.stays = StayPermit()
        self._path = state_dir / LIVE_AD
        self._snapshot = Files(state_dir).snapshot  # An import, a restore or an erase rewrites it.
        self._seen = live_values(UNKNOWN, {}, 0)
        self._prospects = SavedProspects(state_dir)
        self._seconds_present = 0
        self._last_visit = 0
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

        self._seconds_present = self._seconds_present + config.interval if seen.levels.owner else 0
        if self._seconds_present > LONGEST_BLIP:
            self._last_visit = now
        coming = self._prospects.at(now, self._last_visit)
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

        circumstances = disclosure, is_hiding, modified_at(self._snapshot)
        self._news.look_at(values, circumstances, free_until, now, config.interval)
        values |= self.stays.values(config) | {"OwnerNews": self._news.for_the_cron}

        if is_hiding:
            values = _undefined(FROM_THE_HISTORY) | NO_HISTORY | values
        if disclosure.private:
            values = private_part(values, disclosure.for_policies)
        text = f"# news {self._news.for_the_pool}\n{render(values)}"
        overwrite(self._path, text.encode())
        for fifo in live_cron_files(config.knobs, "fifo"):
            _wake(fifo)


class _News:
    """Two numbers that change when there is news.

    They are random, since a time or a count would tell the pool when or how often the owner came.
    """

    def __init__(self) -> None:
        self.for_the_pool = 0  # When it changes, live.sh has the startd tell the collector at once.
        self.for_the_cron = 0  # When it changes, the cron's lease ends.
        self._pool_knows: object = None
        self._cron_knows: object = None
        self._looked_at = 0

    def look_at(
        self,
        values: dict[str, Value],
        circumstances: object,
        free_until: int,
        now: int,
        interval: int,
    ) -> None:
        flags = {name: flag for name, flag in plain(values).items() if isinstance(flag, bool)}
        # The cron has left the chances that follow a visit, so the owner's coming and going is no
        # news to it. That we can or cannot see the owner is.
        for_cron = circumstances, "OwnerPresent" in flags, flags.get("OwnerVisible", True)
        for_pool = circumstances, flags, free_until
        # After a gap in sampling, as for sleep, the collector's copy may have expired.
        follows_a_gap = abs(now - self._looked_at) > 2 * interval + 10
        if for_pool != self._pool_knows or follows_a_gap:
            self.for_the_pool = int.from_bytes(os.urandom(3), "big")
        if for_cron != self._cron_knows or follows_a_gap:
            self.for_the_cron = self.for_the_pool
        self._pool_knows, self._cron_knows, self._looked_at = for_pool, for_cron, now


def _undefined(names: Iterable[str]) -> dict[str, Value]:
    return dict.fromkeys(names)


def _wake(fifo: str) -> None:
    with suppress(OSError):  # Its startd is down.
        descriptor = os.open(fifo, os.O_WRONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
        with open(descriptor, "wb", buffering=0) as cron:
            cron.write(b"\n")
