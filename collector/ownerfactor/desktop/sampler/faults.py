"""Logging a fault when it starts, seldom while it lasts, and when it ends."""

import logging
import time
from collections.abc import Callable

from ownerfactor.base.levels import HOUR, WEEK

log = logging.getLogger("ownerfactor")


class FaultLog:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lasting: dict[str, tuple[float, float]] = {}  # part -> since, next reminder

    def failed(self, part: str, why: object) -> None:
        now = self._clock()
        since, due = self._lasting.get(part, (now, now))
        if now < due:
            return
        if part in self._lasting:
            log.warning("%s: still, after %.0f h: %s", part, (now - since) / HOUR, why)
        else:
            log.warning("%s: %s", part, why)
        self._lasting[part] = since, now + min(max(HOUR, 3 * (now - since)), WEEK)

    def worked(self, part: str) -> None:
        if lasting := self._lasting.pop(part, None):
            log.info("%s: working again after %.0f s", part, self._clock() - lasting[0])
