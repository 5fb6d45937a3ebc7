"""One account of each job and each attempt, from any mix of records."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import reduce
from itertools import product
from operator import attrgetter

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.levels import DAY, MINUTE, QUARTER
from ownerfactor.base.words import duration
from ownerfactor.pool.outcomes.attempt import (
    EVICTIONS,
    KEPT,
    LONG_VISIT,
    NO_VISITS,
    SLACK,
    Attempt,
    Earlier,
    Ending,
    JobLife,
    JobVisits,
    Origin,
    Suspensions,
)
from ownerfactor.pool.outcomes.events import EventGroup, jobs_of

_MOST_NEAR = 20  # records of a job that are searched for the one that matches an event
_START = attrgetter("start")
_VAGUE = (Ending.UNKNOWN, Ending.STOPPED)


def merged_jobs(
    ads: Mapping[str, Mapping[str, JobLife]], logs: Mapping[str, list[EventGroup]]
) -> Iterator[JobLife]:
    """Each job, with its attempts in order and once each. Both arguments are by job number."""
    clock_gaps: Counter[int] = Counter()
    for number in {**ads, **logs}:
        jobs = list(ads.get(number, {}).values())
        for job in jobs:
            job.attempts.sort(key=_START)
        logged: list[list[JobLife]] = [[] for _ in jobs]
        for told in jobs_of(logs.get(number, [])):
            fits = [i for i, job in enumerate(jobs) if _is_same_job(told, job, logged[i])]
            if fits:
                best = max(fits, key=lambda i: not _differ(jobs[i].access_point, told.access_point))
                logged[best].append(told)
                clock_gaps[0] += 1  # A job that fits is a vote that the log's zone is right.
            else:
                clock_gaps.update({gap for job in jobs for gap in _clock_gaps(told, job)})
                yield _settled(JobLife(), [told])
        yield from map(_settled, jobs, logged)
    for gap, _ in clock_gaps.most_common(1):
        if gap:
            raise OwnerFactorError(
                f"the event log's times are {duration(abs(gap))} "
                f"{'ahead of' if gap > 0 else 'behind'} the other records of the same jobs; "
                "name the access point's zone, as in --timezone Europe/Berlin"
            )


def _is_same_job(told: JobLife, job: JobLife, logged: list[JobLife]) -> bool:
    """Whether an event log's job is this one from the ads. Their number alone proves nothing."""
    if any(_differ(other.access_point, told.access_point) for other in logged):
        return False
    pairs = [(event, ad) for event in told.attempts if (ad := _ad_of(event, job.attempts))]
    if any(_differ(event.machine, ad.machine) for event, ad in pairs):
        return False
    if any(_end_together(event, ad) for event, ad in pairs):
        return True
    if told.submitted and job.submitted:
        if abs(told.submitted - job.submitted) > SLACK:
            return False
        if pairs or not _differ(told.access_point, job.access_point):
            return True
    if told.removed and job.removed:
        return abs(told.removed - job.removed) <= MINUTE
    # The log may hold only attempts of which the history keeps no more than the sums.
    if not (job.earlier and told.attempts) or pairs:
        return False
    first, last = job.earlier.starts[0], job.attempts[-1].start
    return first <= told.attempts[0].start and told.attempts[-1].end <= last + SLACK


def _ad_of(event: Attempt, ads: list[Attempt]) -> Attempt | None:
    """The ad's attempt that a logged one is part of. A log starts it once its input is there."""
    begun = bisect(ads, event.start + SLACK, key=_START)
    around = (
        ad
        for ad in ads[max(0, begun - _MOST_NEAR) : begun]
        if event.start < ad.end - SLACK or abs(event.end - ad.end) <= SLACK
    )
    return min(around, key=lambda ad: abs(event.end - ad.end) - ad.start, default=None)


def _end_together(event: Attempt, ad: Attempt) -> bool:
    broken_off = event.ending in (Ending.LOST_CONTACT, Ending.OTHER)
    return broken_off or abs(event.end - ad.end) <= MINUTE


def _differ(one: str, other: str) -> bool:
    """Whether two names are surely of two hosts. Either may be short, or an address, or unknown."""
    names = [name.rpartition("@")[2].lower() for name in (one, other)]
    are_addresses = {name.startswith("[") or name.replace(".", "").isdigit() for name in names}
    if not all(names) or len(are_addresses) > 1:
        return False
    shorter, longer = sorted(names, key=len)
    return not f"{longer}.".startswith(f"{shorter}.")


def _clock_gaps(told: JobLife, job: JobLife) -> Iterator[int]:
    """How far a log's attempts are from their twins, if a time zone could explain it."""
    if _differ(told.access_point, job.access_point):
        return
    for event, ad in product(told.attempts[:3], job.attempts):
        gap = round((event.end - ad.end) / QUARTER) * QUARTER
        alike = -SLACK <= ad.seconds - event.seconds <= MINUTE and not _differ(
            event.machine, ad.machine
        )
        if alike and 0 < abs(gap) <= DAY and abs(event.end - ad.end - gap) <= SLACK:
            yield gap


def _settled(job: JobLife, logged: list[JobLife]) -> JobLife:
    """The job from the ads, with what the logs add, and each attempt once."""
    accounts: dict[int, list[Attempt]] = defaultdict(list)  # by the attempt's start
    for ad in job.attempts:
        accounts[ad.start].append(ad)
    for told in logged:
        job.submitted, job.removed = job.submitted or told.submitted, job.removed or told.removed
        job.shows_removal = True
        for event in told.attempts:
            accounts[(_ad_of(event, job.attempts) or event).start].append(event)
    # The nodes of a parallel job leave a record each, and all but one were killed at its end.
    order = attrgetter("origin", "ending")
    attempts = [
        reduce(_filled_in, sorted(accounts[start], key=order)) for start in sorted(accounts)
    ]
    if job.earlier:
        earlier = _with_untold(attempts[:-1], job.earlier, job.saves_at_eviction)
        attempts = [*sorted(earlier, key=_START), attempts[-1]]
    attempts = [_judged(attempt, job) for attempt in _with_visits(attempts, job.earlier)]
    job.attempts = [attempt for attempt in attempts if attempt.ending is not Ending.NEVER_RAN]
    if job.attempts and attempts[0].is_first:  # It went on waiting after a start that failed.
        job.attempts[0] = job.attempts[0]._replace(is_first=True)
    job.holds = _holds(job, logged)
    return job


def _filled_in(best: Attempt, other: Attempt) -> Attempt:
    """The better of two records of one attempt, with what only the other knows."""
    if best.ending in _VAGUE and other.ending not in KEPT:
        # The startd sees only that the access point ended the job, whatever the reason.
        told = other.ending not in _VAGUE or other.origin is Origin.EVENT_LOG
        best = best._replace(ending=other.ending) if told else best
    if best.origin is Origin.EVENT_LOG and other.start <= best.start:
        # Ads count the time that the input took to arrive.
        setup = best.start - other.start
        saved = best.saved + setup if best.saved else 0
        best = best._replace(start=other.start, seconds=best.seconds + setup, saved=saved)
    if best.origin is not Origin.EPOCHS:
        best = best._replace(saved=min(best.seconds, max(best.saved, other.saved)))
    if other.machine and (best.origin is Origin.EVENT_LOG or not best.machine):
        best = best._replace(machine=other.machine)  # A log may have only its address.
    return best._replace(
        visits=best.visits or other.visits,
        suspensions_so_far=best.suspensions_so_far or other.suspensions_so_far,
        is_first=best.is_first or other.is_first,
        length=best.length or other.length,
        chance=other.chance if best.chance is None else best.chance,
    )


def _with_untold(told: list[Attempt], earlier: Earlier, saves: bool) -> Iterator[Attempt]:
    """These attempts, and one for each that only the history's sums tell of, sharing the rest."""
    starts, endings = list(earlier.starts), list(earlier.endings)
    known = set(endings)
    for attempt in sorted(told, key=lambda attempt: attempt.ending not in known):
        if starts and (attempt.ending is not Ending.NEVER_RAN or attempt.ending in endings):
            del starts[max(0, bisect(starts, attempt.start + SLACK) - 1)]
            endings.remove(counted := _counted_as(attempt.ending, endings))
            if _is_doubtful(attempt):
                attempt = attempt._replace(ending=counted)
        yield attempt
    seconds = max(0, earlier.seconds - sum(attempt.seconds for attempt in told))
    committed = sum(a.kept for a in told if a.ending in KEPT or not saves)
    saved = min(seconds, max(0, earlier.saved - committed))
    # An attempt that lost nothing ran for as long as was saved, and the others share the rest.
    whole = sum(ending in KEPT for ending in endings)
    cut = len(endings) - whole
    for index, (start, ending) in enumerate(zip(starts, sorted(endings), strict=True)):
        if not (whole and cut and saved):
            ran, kept = _share(seconds, len(starts), index), _share(saved, len(starts), index)
        elif index < whole:
            ran = kept = _share(saved, whole, index)
        else:
            ran, kept = _share(seconds - saved, cut, index), 0
        if saves and ending in EVICTIONS - {Ending.LOST_CONTACT}:
            kept = ran
        is_first = start == earlier.starts[0]
        yield Attempt(Origin.JOB_TOTALS, start, ran, ending, saved=kept, is_first=is_first)


def _counted_as(ending: Ending, counted: list[Ending]) -> Ending:
    """Under which of the history's endings an attempt with a record of its own was counted."""
    alike = (Ending.HELD, Ending.COMMAND) if ending is Ending.STOPPED else ()
    return next((one for one in (ending, *alike, Ending.UNKNOWN) if one in counted), counted[-1])


def _is_doubtful(attempt: Attempt) -> bool:
    """Whether its ending may be wrong. To an older startd, an exit on a vacate is a finish."""
    from_startd = attempt.origin is Origin.STARTD_HISTORY
    return attempt.ending is Ending.STOPPED or (from_startd and attempt.ending is Ending.FINISHED)


def _share(total: int, count: int, index: int) -> int:
    """One of `count` whole shares. Any `count` indexes in a row add up to the total."""
    return (total + index % count) // count


def _with_visits(attempts: list[Attempt], earlier: Earlier | None) -> Iterator[Attempt]:
    """The attempts, with visits from the ads' running totals where no log gives them.

    The attempts between two totals share the difference.
    """
    if (
        earlier
        and len(attempts) > 1
        and not (attempts[-2].suspensions_so_far or attempts[-1].visits)
    ):
        attempts[-2] = attempts[-2]._replace(suspensions_so_far=earlier.suspensions)
    total = Suspensions() if earlier or (attempts and attempts[0].is_first) else None
    since: list[Attempt] = []
    for attempt in attempts:
        since.append(attempt)
        if (so_far := attempt.suspensions_so_far) is None:
            continue
        if total is not None or not so_far.seconds:
            known = (one.visits.suspensions for one in since if one.visits)
            total = reduce(Suspensions.plus, known, total or Suspensions())
            left = so_far.less(total)
            unknown = [index for index, one in enumerate(since) if not one.visits]
            for place, index in enumerate(unknown):
                own = Suspensions(*(_share(figure, len(unknown), place) for figure in left))
                since[index] = since[index]._replace(visits=_estimated(since[index], own))
            so_far = total.plus(left)
        yield from since
        total, since = so_far, []
    yield from since


def _judged(attempt: Attempt, job: JobLife) -> Attempt:
    """The attempt, with what its suspensions say of its cause and of the work saved."""
    if not (visits := attempt.visits):
        return attempt
    if job.saves_at_eviction:  # An eviction would have cost it nothing.
        attempt = attempt._replace(visits=visits._replace(saved=0, saved_at_most=0))
    hinted = visits.suspensions.times > visits.survived and attempt.origin is not Origin.JOB_TOTALS
    if attempt.ending is Ending.UNKNOWN and hinted:
        attempt = attempt._replace(ending=Ending.PROBABLY_OWNER)
    return attempt


def _estimated(attempt: Attempt, own: Suspensions) -> JobVisits:
    """Visits guessed from an ad, which says neither when each came nor how long it lasted."""
    if not any(own):
        return NO_VISITS
    own = Suspensions(own.times, min(own.seconds, attempt.seconds))
    finished = attempt.ending in KEPT
    survived = own.times if finished else max(0, own.times - 1)
    surely_long = finished and own.seconds > own.times * LONG_VISIT > 0
    maybe_long = survived and own.seconds > LONG_VISIT
    at_most = min(attempt.kept, attempt.seconds - own.seconds) if maybe_long else 0
    return JobVisits(own, survived, int(surely_long), 0, at_most)


def _holds(job: JobLife, logged: list[JobLife]) -> list[int]:
    """When the job was held, from the record that knows most.

    A removal would be in the history, so a stop that nothing explains is taken for a hold.
    """
    from_logs = [time for told in logged for time in told.holds]
    if any(told.submitted and (told.removed or told.finished) for told in logged):
        return from_logs
    stops = [
        a.end for a in job.attempts if a.ending is Ending.STOPPED and a.origin is Origin.EPOCHS
    ]
    return max(from_logs, job.holds + stops, job.counted_holds, key=len)
