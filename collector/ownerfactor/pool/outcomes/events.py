"""Jobs from their events.

An event names its job only by a number, which every access point counts from 1. One job's events
may lie in several files, and one file may hold several jobs of one number.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from ownerfactor.base.levels import MINUTE
from ownerfactor.pool.outcomes.attempt import (
    AT_ONCE,
    HELD_AT_SUBMISSION,
    KEPT,
    LONG_VISIT,
    NO_VISITS,
    STOPS,
    Attempt,
    Ending,
    JobLife,
    JobVisits,
    Origin,
    Suspensions,
    ending_of,
)
from ownerfactor.pool.outcomes.event_log import SENDING_OUTPUT, SENT_OUTPUT, Event, Kind

_LAST = (Kind.FINISHED, Kind.REMOVED)
_ENDINGS = {
    Kind.FINISHED: Ending.FINISHED,
    Kind.REQUEUED: Ending.FINISHED,
    Kind.EVICTED: Ending.UNKNOWN,
    Kind.SHADOW_FAILED: Ending.OTHER,
    Kind.GIVEN_UP: Ending.LOST_CONTACT,
    Kind.HELD: Ending.HELD,
    Kind.REMOVED: Ending.REMOVED,
}
_STARTS = (Kind.STARTED, Kind.NODE_STARTED, Kind.NODES_READY)
_VACATING = 11 * MINUTE  # The startd wakes a suspended job to evict it, and gives it 10 minutes.


class EventGroup(NamedTuple):
    """Events that are surely of one job."""

    access_point: str  # empty if the log has no submission
    events: list[Event]


def groups_of(log: Mapping[str, list[Event]]) -> Iterator[tuple[str, EventGroup]]:
    """One file's events, cut wherever another job may begin. Each group has its job number."""
    hosts = {e.host for events in log.values() for e in events if e.kind is Kind.SUBMITTED}
    usual = hosts.pop() if len(hosts) == 1 else ""
    for number, events in log.items():
        cuts = [i for i in range(1, len(events)) if _is_break(events[i - 1], events[i])]
        for start, end in zip([0, *cuts], [*cuts, len(events)], strict=True):
            own = events[start].host if events[start].kind is Kind.SUBMITTED else ""
            yield number, EventGroup(own or usual, events[start:end])


def jobs_of(groups: Iterable[EventGroup]) -> list[JobLife]:
    """The jobs in groups of one number. Groups are joined unless one job could not do all that."""
    joined: list[EventGroup] = []
    for group in sorted(groups, key=lambda group: (group.events[0].time, -len(group.events))):
        for index, other in enumerate(joined):
            hosts = {group.access_point, other.access_point} - {""}
            events = sorted(dict.fromkeys(other.events + group.events), key=attrgetter("time"))
            apart = _contradictions(other.events) + _contradictions(group.events)
            if len(hosts) <= 1 and _contradictions(events) <= apart:
                joined[index] = EventGroup("".join(hosts), events)
                break
        else:
            joined.append(group)
    return [_job(group) for group in joined if all(e.kind != Kind.OFF_SLOT for e in group.events)]


def _is_break(before: Event, event: Event) -> bool:
    return event.kind is Kind.SUBMITTED or before.kind in _LAST or event.time < before.time - MINUTE


def _contradictions(events: list[Event]) -> int:
    """How many events cannot follow the one before, in the life of one job."""
    count, running, left = 0, None, False
    for index, event in enumerate(events):
        count += left and event.kind is not Kind.REMOVED
        count += event.kind is Kind.SUBMITTED and index > 0
        count += event.kind is Kind.STARTED and running is True
        count += event.kind is Kind.FINISHED and running is False
        if event.kind in _STARTS or event.kind in _ENDINGS:
            running = event.kind in _STARTS
        left = left or event.kind in _LAST
    return count


@dataclass
class _OpenAttempt:
    """An attempt, as its events unfold."""

    machine: str
    start: int
    last_seen: int
    ending: Ending | None = None
    saves: list[int] = field(default_factory=list)  # when its state reached the access point
    pauses: list[tuple[int, int]] = field(default_factory=list)
    suspended_at: int | None = None
    disconnected_at: int | None = None
    sending: bool = False

    def follow(self, event: Event) -> None:
        kind, now = event.kind, event.time
        if self.ending is not None:
            # A removal or a hold is logged as an eviction first.
            if self.ending in (Ending.UNKNOWN, Ending.OTHER, Ending.STOPPED):
                stopped = kind in (Kind.HELD, Kind.REMOVED) and now - self.last_seen <= AT_ONCE
                self.ending = _ENDINGS[kind] if stopped else self.ending
            return
        self.last_seen = now
        if kind in _ENDINGS:
            coded = kind is Kind.EVICTED and event.code
            self.ending = ending_of(event.code or 0) if coded else _ENDINGS[kind]
            if kind is Kind.GIVEN_UP:
                self.last_seen = self.disconnected_at or now
            self._resume()
        elif kind is Kind.SUSPENDED:
            self.suspended_at = self.suspended_at or now
        elif kind is Kind.RESUMED:
            self._resume()
        elif kind in (Kind.DISCONNECTED, Kind.RECONNECTED):
            self.disconnected_at = (self.disconnected_at or now) if kind is Kind.DISCONNECTED else 0
        elif kind is Kind.CHECKPOINTED:
            self.saves.append(now)
        elif kind is Kind.TRANSFER:
            # With no file to send, only the end of the transfer is logged.
            if self.sending and event.code == SENT_OUTPUT:
                self.saves.append(now)
            self.sending = event.code == SENDING_OUTPUT

    def attempt(self) -> Attempt:
        # Only a crash on the access point starts a job anew without ending its last attempt.
        ending = Ending.OTHER if self.ending is None else self.ending
        if ending is Ending.STOPPED:  # The log would show a hold or a removal.
            ending = Ending.UNKNOWN
        end = max(self.start, self.last_seen)
        saves = [time for time in self.saves if time < end - AT_ONCE]
        # Output that comes back just before a hold has failed, or is of no use to a later attempt.
        if ending in KEPT or (len(saves) < len(self.saves) and ending not in STOPS):
            saves.append(end)
        saved = max(saves, default=self.start) - self.start
        visits = self._visits(ending, end, saves) if self.pauses else NO_VISITS
        seconds = end - self.start
        return Attempt(Origin.EVENT_LOG, self.start, seconds, ending, self.machine, saved, visits)

    def _resume(self) -> None:
        if self.suspended_at is not None:
            self.pauses.append((self.suspended_at, max(self.suspended_at, self.last_seen)))
            self.suspended_at = None

    def _visits(self, ending: Ending, end: int, saves: list[int]) -> JobVisits:
        """Its visits. At each long one, stock HTCondor would have lost the work since a save."""
        fatal = ending not in KEPT and end - self.pauses[-1][1] <= _VACATING
        survived = self.pauses[:-1] if fatal else self.pauses
        long = [(came, left) for came, left in survived if left - came > LONG_VISIT]
        saved, counted_to = 0, self.start
        for came, left in long:
            since = max([counted_to, *(time for time in saves if time <= came)])
            if saves and saves[-1] >= left:
                saved += came - since - sum(b - a for a, b in survived if since <= a < came)
            counted_to = left
        held = sum(left - came for came, left in self.pauses)
        return JobVisits(
            Suspensions(len(self.pauses), held), len(survived), len(long), saved, saved
        )


def _job(group: EventGroup) -> JobLife:
    job = JobLife(group.access_point, shows_removal=True)
    runs: list[_OpenAttempt] = []
    for event in group.events:
        running = bool(runs) and runs[-1].ending is None
        # A parallel job has an event for each node, and counts for the first node's machine.
        if event.kind is Kind.STARTED or (event.kind in _STARTS and not running):
            runs.append(_OpenAttempt(event.host, event.time, event.time))
        elif runs:
            runs[-1].follow(event)
        if event.kind is Kind.SUBMITTED:
            job.submitted = event.time
        elif event.kind is Kind.HELD and event.code not in HELD_AT_SUBMISSION:
            job.holds.append(event.time)
        elif event.kind is Kind.REMOVED and all(e.kind != Kind.FINISHED for e in group.events):
            job.removed = event.time
    still_running = runs[-1:] if runs and runs[-1].ending is None else []
    job.attempts = [run.attempt() for run in runs[: len(runs) - len(still_running)]]
    if job.submitted and job.attempts:
        job.attempts[0] = job.attempts[0]._replace(is_first=True)
    return job
