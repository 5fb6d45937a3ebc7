"""Made-up machines, for tests, benchmarks and the README's picture. Nobody was recorded."""

import random
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone, tzinfo
from itertools import groupby

from ownerfactor.base.levels import DAY, FREE, HOUR, MINUTE, OFF, OWNER, UNKNOWN, Levels, Span

MEMORY_MIB = 32768


def office_desktop(
    weeks: float,
    end: int,
    *,
    seed: int = 1,
    cores: int = 8,
    step: int = 5 * MINUTE,
    zone: tzinfo = timezone.utc,
) -> list[Span]:
    """Spans of `step` seconds that cover the `weeks` up to `end`, with every level filled.

    The owner works on weekdays in `zone`, with lunch, meetings and days away. The machine is off
    for some nights and weekends, and the sampler is sometimes down. Jobs run in between.
    """
    rng = random.Random(seed)
    start = end - round(weeks * 7 * DAY)
    pool = _Pool(rng, cores)
    spans = []
    time = start
    for until, state in _timetable(rng, start, zone):
        effort = rng.choice([0.6, 0.9, 1.3, 1.8, cores * 0.45])
        while time < min(until, end):
            following = min(end, time - time % step + step)
            if state in ("off", "unknown"):
                levels = OFF if state == "off" else UNKNOWN
            else:
                levels = pool.sample(following - time, state == "owner", effort)
            spans.append(Span(time, following, levels))
            time = following
        if time == end:
            return spans
    raise AssertionError("the timetable is endless")


def presence_only(spans: list[Span]) -> list[Span]:
    """As an interval file would give them: free, owner or off, with neighbours joined."""

    def state(span: Span) -> Levels:
        seen = span.levels
        return FREE if seen.free else OWNER if seen.owner else OFF if seen.off else UNKNOWN

    runs = ((levels, list(run)) for levels, run in groupby(spans, state) if levels != UNKNOWN)
    return [Span(run[0].start, run[-1].end, levels) for levels, run in runs]


def cluster_node(weeks: float, end: int, *, seed: int = 1, days_up: float = 10) -> list[Span]:
    """No owner, and a failure at random every `days_up` or so. Repairs take minutes or days."""
    rng = random.Random(seed)
    spans = []
    time = end - round(weeks * 7 * DAY)
    while time < end:
        failed = time + 1 + round(rng.expovariate(1 / (days_up * DAY)))
        repaired = failed + 5 * MINUTE + round(HOUR * rng.lognormvariate(0, 1.5))
        spans += [Span(time, min(failed, end), FREE), Span(failed, min(repaired, end), OFF)]
        time = repaired
    return [span for span in spans if span.start < end]


def _timetable(rng: random.Random, start: int, zone: tzinfo) -> Iterator[tuple[float, str]]:
    """Each state, with the time until which it lasts."""
    day = datetime.fromtimestamp(start, zone).replace(hour=0, minute=0, second=0)
    overnight = "free"
    while True:
        hours = []
        if day.weekday() < 5 and rng.random() < (0.6 if day.weekday() == 4 else 0.95):
            lunch = rng.gauss(12.3, 0.25)
            hours += [(rng.gauss(8.7, 0.35), overnight)]
            if rng.random() < 0.4:
                hours += [(rng.gauss(10, 0.1), "owner"), (rng.gauss(11, 0.1), "free")]
            hours += [(lunch, "owner"), (lunch + rng.uniform(0.6, 1.1), "free")]
            if day.weekday() == 2:
                hours += [(14, "owner"), (rng.gauss(16, 0.1), "free")]
            hours += [(rng.gauss(15.5 if day.weekday() == 4 else 17.5, 0.5), "owner")]
            overnight = "off" if rng.random() < 0.1 else "free"
        elif overnight == "free" and rng.random() < 0.12:
            visit = rng.uniform(10, 16)
            hours += [(visit, "free"), (visit + rng.uniform(0.5, 2), "owner")]
        if overnight == "free" and rng.random() < 0.08:
            hours += [(rng.uniform(19, 21), "free"), (rng.uniform(22, 24), "unknown")]
        for hour, state in [*hours, (24, overnight)]:
            yield (day + timedelta(hours=hour)).timestamp(), state
        day += timedelta(days=1)


class _Pool:
    """Jobs fill a free machine, are suspended when the owner returns, and are then evicted."""

    def __init__(self, rng: random.Random, cores: int) -> None:
        self.rng = rng
        self.cores = cores
        self.demand = cores
        self.jobs = 0
        self.present_for = 0

    def sample(self, seconds: int, present: bool, effort: float) -> Levels:
        rng, cores = self.rng, self.cores
        if rng.random() < seconds / (3 * HOUR):
            self.demand = round(cores * rng.choice([0, 0.5, 0.75, 0.75, 1, 1, 1]))
        if not present:
            self.jobs = self.demand
        elif self.present_for >= 15 * MINUTE:
            self.jobs = 0
        self.present_for = self.present_for + seconds if present else 0
        taken = self.jobs / cores
        busy, suspended = (0.0, taken) if present else (taken, 0.0)
        owner_load = effort * rng.uniform(0.6, 1.4) if present else rng.uniform(0.01, 0.06)
        return Levels(
            free=float(not present),
            owner=float(present),
            load_seen=1.0,
            owner_load=min(owner_load, cores),
            condor_load=busy * cores * rng.uniform(0.94, 0.98),
            cores=float(cores),
            slots_seen=1.0,
            slot_owner=1 - taken if present else 0.0,
            slot_unclaimed=0.0 if present else 1 - taken,
            slot_busy=busy,
            slot_suspended=suspended,
            any_owner=float(present and taken < 1),
            any_suspended=float(suspended > 0),
            memory_seen=1.0,
            memory_mib=MEMORY_MIB * (0.9 - 0.4 * taken - 0.25 * present),
        )
