"""Reading a job event log, in text, XML or JSON: a job's own `log`, or the schedd's EVENT_LOG.

The text is read here, since HTCondor's JobEventLog takes every time for this machine's zone, and
every date with no year for this year.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timezone, tzinfo
from enum import IntEnum
from sys import intern
from typing import NamedTuple

from ownerfactor.base.levels import DAY, MINUTE
from ownerfactor.condor.job_history import JobAd, entries, is_markup, lines_of
from ownerfactor.pool.outcomes.attempt import END_OF_TIME, machine_of


class Kind(IntEnum):
    """HTCondor's numbers for the events that matter here."""

    SUBMITTED = 0
    STARTED = 1
    CHECKPOINTED = 3
    EVICTED = 4
    FINISHED = 5
    SHADOW_FAILED = 7
    HEADER = 8
    REMOVED = 9
    SUSPENDED = 10
    RESUMED = 11
    HELD = 12
    NODE_STARTED = 14
    DISCONNECTED = 22
    RECONNECTED = 23
    GIVEN_UP = 24
    OFF_SLOT = 27  # sent to a grid; also stands for a start on the access point itself
    TRANSFER = 40
    # These two are ours, for an event whose number means something else as a rule.
    REQUEUED = -4  # it exited by itself, and its policy asked for another run
    NODES_READY = -1


class Event(NamedTuple):
    time: int
    kind: Kind
    host: str = ""  # the access point of a submission, or the machine of a start
    code: int | None = None  # of an eviction or a hold, or the step of a transfer


class LoggedEvent(NamedTuple):
    """An event as the file has it, before its date is known."""

    job: str
    stamp: str
    event: Event


SENDING_OUTPUT, SENT_OUTPUT = 5, 6
_TRANSFER_STEPS = {
    "Started transferring output": SENDING_OUTPUT,
    "Finished transferring output": SENT_OUTPUT,
}
_KINDS = {kind.value: kind for kind in Kind if kind >= 0}
_MOST_LINES = 8  # of an event that are looked at
_FIRST_REAL_TIME = 1_262_304_000  # 2010
_YEAR = 365.25 * DAY
_NAMES = """EventTypeNumber Cluster Proc EventTime SubmitHost ExecuteHost SlotName Type ReasonCode
    HoldReasonCode TerminatedAndRequeued Checkpointed""".split()  # noqa: SIM905
_HEADING = re.compile(r"(\d{3}) \(([-\d]{1,10})\.([-\d]{1,10})\.[-\d]+\) (\S+[ T]\d\S+) ?(.*)")
_ANY_EVENT = re.compile(rf'(?m)^{_HEADING.pattern}|"EventTypeNumber"\s*[:>]')
_STAMP = re.compile(r"(?:(\d{4})-)?(\d\d)[-/](\d\d)[ T](\d\d):(\d\d):(\d\d)[.\d]*(Z?)")
_CREATED = re.compile(r"Global JobLog: ctime=(\d{9,10})\b")
_SLOT = re.compile(r"SlotName: (\S+)")
_ALIAS = re.compile(r"alias=([^&>\s]+)")
_ADDRESS = re.compile(r"<([^?>\s]+):\d+")
_ON_THE_ACCESS_POINT = re.compile(r"sock=(?:schedd|starter)_")
_CODE = re.compile(r"(?m)(?:^Job was evicted\. |^)Code (\d{1,9}) Subcode")


def is_event_log(first_block: str) -> bool:
    return _ANY_EVENT.search(first_block) is not None


class EventLog:
    """One file's events, in the order in which they were written."""

    def __init__(self, blocks: Iterable[str], first_block: str, zone: tzinfo) -> None:
        self._zone = zone
        found = _from_ads(blocks) if is_markup(first_block) else _from_text(blocks)
        self._written = list(found)
        self.unreadable = 0
        self.guessed_year: int | None = None

    @property
    def lacks_years(self) -> bool:
        return any(written and "/" in written.stamp for written in self._written)

    def by_job(self, modified: float, seen: Mapping[str, int]) -> dict[str, list[Event]]:
        """Each job's dated events. `seen` has times from other records, which may give the year."""
        year = self._first_year(modified, seen) if self.lacks_years else 0
        events = defaultdict(list)
        for dated in self._dated(year):
            if dated:
                events[dated.job].append(dated.event)
            else:
                self.unreadable += 1
        return events

    def _first_year(self, modified: float, seen: Mapping[str, int]) -> int:
        """The year of the first event: as other records of its jobs have it, or else the latest
        in which the log ends by about the time that the file was changed."""
        leap_year = 2000  # in which every date is a real one
        trial = []
        for dated in filter(None, self._dated(leap_year)):
            if dated.event.time > _FIRST_REAL_TIME:  # From here on, the log itself gives the year.
                modified = dated.event.time
                break
            trial.append(dated)
        if not trial:
            return leap_year
        gaps = ((seen[job] - event.time) / _YEAR for job, _, event in trial if job in seen)
        agreed = Counter(round(gap) for gap in gaps if abs(gap - round(gap)) < 0.05)
        if agreed:
            return leap_year + agreed.most_common(1)[0][0]
        year = leap_year + int((modified + 7 * DAY - trial[-1].event.time) // _YEAR)
        if any(dated.stamp.startswith("02/29") for dated in trial):
            year = max(range(year, year - 4, -1), key=lambda y: sum(map(bool, self._dated(y))))
        self.guessed_year = year
        return year

    def _dated(self, year: int) -> Iterator[LoggedEvent | None]:
        last_time, last_month = 0, 0
        for written in self._written:
            if not written or not (stamp := _STAMP.fullmatch(written.stamp)):
                yield None
                continue
            if written.event.kind is Kind.HEADER:
                created = datetime.fromtimestamp(written.event.time, self._zone)
                year, last_month = created.year, created.month
                continue
            month, *rest = map(int, stamp.groups()[1:6])
            # Events are in order, but for a few seconds, which may lie across New Year.
            if last_month - month >= 6 or (last_month, month, rest[0]) == (1, 12, 31):
                year += 1 if month < last_month else -1
            year, last_month = int(stamp[1] or year), month
            try:
                zone = timezone.utc if stamp[7] else self._zone
                wall = datetime(year, month, *rest, tzinfo=zone)  # type: ignore[arg-type, misc]
                time = int(wall.timestamp())
            except (ValueError, OverflowError):
                time = 0
            if not 0 < time < END_OF_TIME:
                yield None
                continue
            if time < last_time - MINUTE:  # perhaps the clocks went back
                time = int(wall.replace(fold=1).timestamp())
            last_time = time
            yield written._replace(event=written.event._replace(time=time))


def _from_text(blocks: Iterable[str]) -> Iterator[LoggedEvent | None]:
    """The events of a text log, with None for a damaged one. An unfinished last one is left out."""
    heading, detail, stray = None, [], False
    for raw in lines_of(blocks):
        line = " ".join(raw.split())
        if new := _HEADING.match(line):
            if heading:
                yield None
            heading, detail = new, [new[5]]
        elif line == "...":
            if heading:
                yield from _text_event(heading, "\n".join(detail))
            elif stray:
                yield None
            heading, stray = None, False
        elif line and heading and len(detail) < _MOST_LINES:
            detail.append(line)
        elif line and not heading:
            stray = True


def _text_event(heading: re.Match[str], detail: str) -> Iterator[LoggedEvent]:
    """One event of a text log. It is put as an ad, so that one function reads every form of log."""
    ad = JobAd(EventTypeNumber=heading[1], Cluster=heading[2], Proc=heading[3])
    ad["EventTime"] = f'"{heading[4]}"'
    ad["SubmitHost"] = ad["ExecuteHost"] = f'"{heading[5].partition(": ")[2]}"'
    ad["TerminatedAndRequeued"] = str("terminated and was requeued" in detail)
    ad["Checkpointed"] = str("(1) Job was checkpointed" in detail)
    ad["Type"] = str(_TRANSFER_STEPS.get(heading[5].removesuffix(" files")))
    if slot := _SLOT.search(detail):
        ad["SlotName"] = f'"{slot[1]}"'
    if code := _CODE.search(detail):
        ad["ReasonCode"] = code[1]
    if created := _CREATED.match(detail):
        yield LoggedEvent("", heading[4], Event(int(created[1]), Kind.HEADER))
    yield from _events(ad)


def _from_ads(blocks: Iterable[str]) -> Iterator[LoggedEvent | None]:
    for ad in entries(blocks, _NAMES):
        yield from _events(ad) if ad.number("EventTypeNumber") is not None else [None]


def _events(ad: JobAd) -> Iterator[LoggedEvent]:
    kind = _KINDS.get(ad.whole("EventTypeNumber"))
    if kind is None or kind is Kind.HEADER:
        return
    job, stamp = intern(f"{ad.whole('Cluster')}.{ad.whole('Proc')}"), ad.text("EventTime")
    host, code = "", ad.whole("HoldReasonCode") or ad.whole("ReasonCode") or None
    if kind is Kind.SUBMITTED:
        host = _host(ad.text("SubmitHost"))
    elif kind in (Kind.STARTED, Kind.NODE_STARTED):
        slot, address = ad.text("SlotName"), ad.text("ExecuteHost")
        host = machine_of(slot) or _host(address)
        if address == "MPI_job":
            kind = Kind.NODES_READY
        elif not slot and _ON_THE_ACCESS_POINT.search(address):
            kind = Kind.OFF_SLOT
    elif kind is Kind.TRANSFER:
        code = ad.whole("Type")
    elif kind is Kind.EVICTED and ad.is_true("TerminatedAndRequeued"):
        kind = Kind.REQUEUED
    elif kind is Kind.EVICTED and ad.is_true("Checkpointed"):
        yield LoggedEvent(job, stamp, Event(0, Kind.CHECKPOINTED))
    yield LoggedEvent(job, stamp, Event(0, kind, intern(host), code))


def _host(address: str) -> str:
    named = _ALIAS.search(address) or _ADDRESS.search(address)
    return named[1].lower() if named else ""
