"""How long the owner's visits have lasted, by the time of day at which they began."""

import re
from bisect import bisect

from ownerfactor.base.levels import DAY, HOUR, QUARTER, WEEK
from ownerfactor.model.forecast.clock import UtcOffset
from ownerfactor.model.forecast.quarters import BLIP, FREE, OFF, OWNER

REMEMBERED = 8 * WEEK
NEVER_ENDED = DAY  # for a visit that ended in a shutdown, which no job outlasts
_MOST = 20
_VISIT = re.compile(f"(?<={re.escape(FREE)})[{OWNER}{BLIP}]+(?=([{re.escape(FREE)}{OFF}]))")


class Visits:
    """The owner's visits in the quarters from `start`, if both beginning and end were seen."""

    def __init__(self, start: int, quarters: str, utc_offset: UtcOffset) -> None:
        self._utc_offset = utc_offset
        self._by_hour: list[list[tuple[int, int]]] = [[] for _ in range(24)]  # ends and lengths
        for visit in _VISIT.finditer(quarters):
            began, ended = (start + index * QUARTER for index in visit.span())
            length = NEVER_ENDED if visit[1] == OFF else min(ended - began, NEVER_ENDED)
            for near in (-1, 0, 1):
                self._by_hour[(self._hour(began) + near) % 24].append((ended, length))

    def like(self, now: int) -> list[int]:
        """The seconds of the latest visits before `now` that began within an hour of this hour."""
        visits = self._by_hour[self._hour(now)]
        known = bisect(visits, (now, 0))
        latest = visits[max(0, known - _MOST) : known]
        return sorted(length for ended, length in latest if ended > now - REMEMBERED)

    def _hour(self, time: int) -> int:
        return (time + self._utc_offset(time)) // HOUR % 24
