"""Attempts from job event logs: a job's own `log`, or the schedd's EVENT_LOG."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timezone, tzinfo

from ownerfactor.errors import OwnerFactorError
from ownerfactor.levels import DAY, MINUTE
from ownerfactor.outcomes.attempt import Attempt, Ending, Source, ending_of, machine_of

_STARTED, _EVICTED, _FINISHED, _SHADOW_FAILED, _REMOVED = "001", "004", "005", "007", "009"
_SUSPENDED, _RESUMED, _HELD = "010", "011", "012"
_DISCONNECTED, _RECONNECTED, _GIVEN_UP = "022", "023", "024"

_ANY_EVENT = re.compile(r"^\d{3} \([-\d]+\.[-\d]+\.[-\d]+\) \d", re.MULTILINE)
_EVENT = re.compile(
    r"\n(00[14579]|01[012]|02[234]) \((\d+)\.(\d+)\.\d+\) "
    r"([-/\d]+[ T]\d\d:\d\d):(\d\d)[.\d]*(Z?) (.*(?:\n+[\t ].*){0,2})"
)
_END = "\n..."
_LONGEST_EVENT = 2**24
_CREATED = re.compile(r"Global JobLog: ctime=(\d{9,10})\b")
_SLOT = re.compile(r"SlotName: (\S+)")
_ALIAS = re.compile(r"alias=([^&>\s]+)")
_ADDRESS = re.compile(r"<([^?>\s]+):\d+")
_ON_THE_ACCESS_POINT = re.compile(r"sock=(?:schedd|starter)_")
_CODE = re.compile(r"Job was evicted\. Code (\d{1,9})")
_AT_ONCE = 5  # seconds


def is_event_log(first_block: str) -> bool:
    return _ANY_EVENT.search(first_block) is not None


@dataclass(slots=True)
class _Run:
    slot: str
    start: int
    last_seen: int
    suspended: int = 0
    suspended_at: int | None = None
    disconnected_at: int | None = None
    ending: Ending | None = None

    def end(self, now: int, ending: Ending | None) -> None:
        self.resume(now)
        self.last_seen, self.ending = now, ending

    def resume(self, now: int) -> None:
        if self.suspended_at is not None:
            self.suspended += max(0, now - self.suspended_at)
            self.suspended_at = None


class EventLog:
    """Follows the jobs in one log, through its rotated files if they are read oldest first."""

    def __init__(self, zone: tzinfo) -> None:
        self._clock = _Clock(zone)
        self._runs: dict[str, _Run] = {}

    def read(self, blocks: Iterable[str], modified: float) -> Iterator[Attempt | None]:
        """None stands for an event whose date is not a real one."""
        self._clock.not_before = modified - 364 * DAY
        for text in _whole_events(blocks):
            if created := _CREATED.search(text, 0, 200):
                self._clock.not_before = int(created[1]) - 2 * DAY
            for code, cluster, process, minute, second, utc, detail in _EVENT.findall(text):
                try:
                    now = self._clock.read(minute, utc) + int(second)
                    job = f"{int(cluster)}.{int(process)}"
                except (ValueError, OverflowError):
                    yield None
                    continue
                if attempt := self._follow(job, code, now, detail):
                    yield attempt
        for job in [job for job, run in self._runs.items() if run.ending is not None]:
            yield self._close(job)

    def _follow(self, job: str, code: str, now: int, detail: str) -> Attempt | None:
        run = self._runs.get(job)
        if code == _STARTED:
            return self._start(job, now, detail)
        if run is None:
            return None
        if run.ending is not None:
            # A removal or a hold is logged as an eviction first.
            stopped = code in (_REMOVED, _HELD) and now - run.last_seen <= _AT_ONCE
            if stopped and run.ending in (Ending.UNKNOWN, Ending.OTHER):
                run.ending = Ending.STOPPED
            return self._close(job)
        run.last_seen = now
        if code == _FINISHED or (code == _EVICTED and "terminated and was requeued" in detail):
            run.end(now, Ending.FINISHED)
            return self._close(job)
        if code == _EVICTED:
            reason = _CODE.match(detail)
            run.end(now, (ending_of(int(reason[1])) or Ending.OTHER) if reason else Ending.UNKNOWN)
        elif code in (_REMOVED, _HELD):
            run.end(now, Ending.STOPPED)
        elif code == _SHADOW_FAILED:
            run.end(now, Ending.OTHER)
        elif code == _GIVEN_UP:
            run.end(run.disconnected_at or now, Ending.LOST_CONTACT)
        elif code == _SUSPENDED:
            run.suspended_at = run.suspended_at or now
        elif code == _RESUMED:
            run.resume(now)
        elif code == _DISCONNECTED:
            run.disconnected_at = run.disconnected_at or now
        elif code == _RECONNECTED:
            run.disconnected_at = None
        return None

    def _start(self, job: str, now: int, detail: str) -> Attempt | None:
        named = _SLOT.search(detail)
        if not named and _ON_THE_ACCESS_POINT.search(detail):
            return None
        named = named or _ALIAS.search(detail) or _ADDRESS.search(detail)
        earlier = self._close(job) if job in self._runs else None
        self._runs[job] = _Run(named[1] if named else "", now, now)
        return earlier

    def _close(self, job: str) -> Attempt:
        run = self._runs.pop(job)
        # Only a crash on the access point starts a job anew without ending its last attempt.
        ending = Ending.OTHER if run.ending is None else run.ending
        seconds = max(0, run.last_seen - run.start)
        machine = machine_of(run.slot)
        return Attempt(
            machine, hash(job), 0, run.start, Source.EVENT_LOG, ending, seconds, 0, run.suspended
        )


class _Clock:
    """A log's times are local unless they end in Z, and EVENT_LOG's have no year."""

    def __init__(self, zone: tzinfo) -> None:
        self.not_before = 0.0
        self._zone = zone
        self._text, self._time = "", 0

    def read(self, minute: str, utc: str) -> int:
        if minute + utc != self._text:
            zone = timezone.utc if utc else self._zone
            wall = self._dated(minute) if "/" in minute else datetime.fromisoformat(minute)
            time = int(wall.replace(tzinfo=zone).timestamp())
            if time < self._time - MINUTE:  # perhaps the clocks went back
                time = int(wall.replace(tzinfo=zone, fold=1).timestamp())
            self._text, self._time = minute + utc, time
        return self._time

    def _dated(self, minute: str) -> datetime:
        first = datetime.fromtimestamp(self.not_before, self._zone)
        year = first.year + (minute[:5] < f"{first.month:02}/{first.day:02}")
        return datetime.fromisoformat(f"{year}-{minute.replace('/', '-')}")


def _whole_events(blocks: Iterable[str]) -> Iterator[str]:
    """Leaves out a last event that is still being written."""
    rest = "\n"
    for block in blocks:
        events, _, rest = (rest + block).rpartition(_END)
        if len(rest) > _LONGEST_EVENT:
            raise OwnerFactorError("an event of over 16 MiB cannot be from a job event log")
        yield events
