"""One account of each attempt, from any mix of records."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import reduce
from operator import attrgetter

from ownerfactor.errors import OwnerFactorError
from ownerfactor.levels import DAY, QUARTER
from ownerfactor.outcomes.attempt import EVICTIONS, UNSEEN, Attempt, Ending, Source
from ownerfactor.words import duration

_SLACK = 2  # seconds, between two daemons' records of one moment


def merged_jobs(groups: Iterable[list[Attempt]]) -> Iterator[list[Attempt]]:
    """Each job's attempts in order, from the records that share its number."""
    clock_gaps: Counter[int] = Counter()
    for records in groups:
        if _need_no_merging(records):  # most jobs, so it is worth the time
            yield records
            continue
        jobs: dict[int, list[Attempt]] = defaultdict(list)
        for record in _with_events_placed(records, clock_gaps):
            jobs[record.job].append(record)
        yield from map(_one_job, jobs.values())
    for gap, _ in clock_gaps.most_common(1):
        if gap:
            raise OwnerFactorError(
                f"the event log's times are {duration(abs(gap))} "
                f"{'ahead of' if gap > 0 else 'behind'} the other records of the same jobs; "
                "name the access point's zone, as in --timezone Europe/Berlin"
            )


def _need_no_merging(records: list[Attempt]) -> bool:
    """Whether they are one job's attempts, in order, told by one source, and never suspended."""
    first = earlier = records[0]
    for record in records[1:]:
        if record.job != first.job or record.start <= earlier.start or record.suspended > 0:
            return False
        if record.source != first.source:
            return False
        earlier = record
    return first.suspended <= 0


def _with_events_placed(records: list[Attempt], clock_gaps: Counter[int]) -> list[Attempt]:
    """An event log names no schedd, and starts its clock only once the job's files have arrived.

    So each of its attempts takes the job and start of the ad within which it began.
    """
    events = {(r.start, r.machine): r for r in records if r.source == Source.EVENT_LOG}
    if not events:
        return records
    placed = [record for record in records if record.source != Source.EVENT_LOG]
    unclaimed: dict[str, dict[int, Attempt]] = defaultdict(dict)
    for ad in sorted(placed, key=attrgetter("start")):
        if ad.source != Source.JOB_TOTALS:
            unclaimed[ad.machine].setdefault(ad.start, ad)
    for _, event in sorted(events.items(), reverse=True):
        ads = unclaimed[event.machine]
        clock_gaps.update(_clock_gaps(event, ads.values()))
        begun = next((ad for ad in reversed(ads.values()) if ad.start <= event.start), None)
        if begun and event.start <= begun.start + begun.seconds + _SLACK:
            placed.append(event._replace(job=begun.job, start=ads.pop(begun.start).start))
        else:
            placed.append(event._replace(job=_job_around(event, placed)))
    return placed


def _clock_gaps(event: Attempt, ads: Iterable[Attempt]) -> list[int]:
    """How far the event is from a twin of the same length, if a time zone could explain it."""
    gaps = [
        gap
        for ad in ads
        if abs(event.seconds - ad.seconds) <= _SLACK
        and abs(gap := round((event.start - ad.start) / QUARTER) * QUARTER) <= DAY
        and abs(event.start - ad.start - gap) <= _SLACK
    ]
    return sorted(gaps, key=abs)[:1]


def _job_around(event: Attempt, records: list[Attempt]) -> int:
    """The job that has records both before and after this attempt, if there is one."""
    before = {record.job for record in records if record.start <= event.start}
    return next((r.job for r in records if r.start > event.start and r.job in before), 0)


def _one_job(records: list[Attempt]) -> list[Attempt]:
    by_start: dict[int, list[Attempt]] = defaultdict(list)
    from_totals = {}
    for record in sorted(records, key=attrgetter("start", "source")):
        if record.source == Source.JOB_TOTALS:
            from_totals[record.start] = record
        else:
            by_start[record.start].append(record)
    attempts = list(_own_suspensions(by_start.values()))
    if from_totals:
        attempts += _not_yet_counted(list(from_totals.values()), attempts[:-1])
        attempts.sort(key=attrgetter("start"))
    return attempts


def _own_suspensions(accounts: Iterable[list[Attempt]]) -> Iterator[Attempt]:
    """Ads give running totals. On the way, a suspension hints at an eviction's cause."""
    total = UNSEEN
    for records in accounts:
        attempt = reduce(_filled_in, records)
        if attempt.cumulative:
            own = UNSEEN if total == UNSEEN else min(attempt.suspended - total, attempt.seconds)
            total = attempt.suspended
            attempt = attempt._replace(suspended=max(own, UNSEEN), cumulative=False)
        elif attempt.suspended != UNSEEN:
            total = max(0, total) + attempt.suspended
        else:
            total = UNSEEN
        if attempt.ending == Ending.UNKNOWN and attempt.suspended > 0:
            attempt = attempt._replace(ending=Ending.PROBABLY_OWNER)
        yield attempt


def _filled_in(best: Attempt, other: Attempt) -> Attempt:
    if best.ending == Ending.UNKNOWN and other.ending in EVICTIONS:
        best = best._replace(ending=other.ending)
    if other.source == Source.EVENT_LOG:
        return best._replace(suspended=other.suspended, cumulative=False)
    if best.source == Source.EPOCHS:
        return best
    return best._replace(
        saved=max(best.saved, other.saved),
        stated_length=other.stated_length,
        chance=other.chance,
    )


def _not_yet_counted(from_totals: list[Attempt], told: list[Attempt]) -> list[Attempt]:
    """What is left of a job's totals once the attempts with a record of their own are taken out."""
    count = len(from_totals) - len(told)
    if count <= 0:
        return []
    seconds = max(0, sum(a.seconds for a in from_totals) - sum(a.seconds for a in told))
    saved = min(seconds, max(0, sum(a.saved for a in from_totals) - sum(a.saved for a in told)))
    endings = Counter(a.ending for a in from_totals)
    for attempt in told:
        endings[attempt.ending if endings[attempt.ending] > 0 else Ending.UNKNOWN] -= 1
    known = {attempt.start for attempt in told}
    left = [attempt for attempt in from_totals if attempt.start not in known][:count]
    return [
        attempt._replace(ending=ending, seconds=(seconds + i) // count, saved=(saved + i) // count)
        for i, (attempt, ending) in enumerate(zip(left, endings.elements(), strict=False))
    ]
