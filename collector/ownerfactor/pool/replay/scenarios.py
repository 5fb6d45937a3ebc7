"""The runs of replay's queue, and the rules that each policy gives it."""

from collections.abc import Iterable, Sequence
from datetime import tzinfo
from functools import cache
from typing import NamedTuple

from ownerfactor.base.levels import HOUR
from ownerfactor.model import ranking, stay
from ownerfactor.model.forecast.clock import of_zone
from ownerfactor.model.forecast.coarse import CHANCE_HOURS, Coarse, chance_for, coarse
from ownerfactor.model.forecast.visits import Visits
from ownerfactor.model.gate import GATE_CHANCE
from ownerfactor.pool.replay.negotiator import (
    AccessPoint,
    ByRowAndLength,
    LearningAccessPoint,
    Rules,
)
from ownerfactor.pool.replay.offers import POLICIES, Offers
from ownerfactor.pool.replay.results import (
    KEEP_SUSPENDED,
    LONGEST_STAY,
    RECOMMENDED,
    STOCK,
    STOCK_12H,
)
from ownerfactor.pool.replay.trace import STOCK_SUSPENSION, SuspensionLimit, Trace
from ownerfactor.pool.replay.workload import LOADS

_OURS = (RECOMMENDED, KEEP_SUSPENDED)
_MIN_CHANCES = dict.fromkeys(POLICIES, (0.5,)) | {"forecast": (0.25, 0.5, 0.75)}


class ReplayedPool:
    """The machines: what each did, and what it would have advertised at each of its offers."""

    def __init__(
        self, traces: Sequence[Trace], offers: Offers, zone: tzinfo, private: bool = False
    ) -> None:
        self.traces, self.offers, self.private = traces, offers, private
        timelines = (trace.timeline() for trace in traces)
        self.visits = [Visits(line.start, line.quarters, of_zone(zone)) for line in timelines]
        self.free_chances = _coarse_rows(offers.chance.values())
        self.finish_chances = _coarse_rows(
            map(stay.finish_chance, offers.chance[hours], offers.switched_on[hours])
            for hours in CHANCE_HOURS
        )


def _coarse_rows(columns: Iterable[Iterable[float]]) -> list[Coarse]:
    distinct: dict[Coarse, Coarse] = {}  # Millions of rows share a few hundred tuples.
    return [distinct.setdefault(row, row) for row in map(coarse, zip(*columns, strict=True))]


class Scenario(NamedTuple):
    load: str
    policy: str
    gate: float | None = None  # a desktop's --min-chance

    @property
    def is_ours(self) -> bool:
        return self.policy in _OURS

    @property
    def seeds(self) -> range:
        """A seed for each run. Policies that the advice compares get several, to even out luck."""
        return range(1 if self.policy in POLICIES else 10 if self.load == "light" else 3)

    def access_point(self) -> AccessPoint:
        return LearningAccessPoint() if self.is_ours else AccessPoint()

    def rules(self, pool: ReplayedPool) -> Rules:
        gate_chance = GATE_CHANCE.read({}) if self.is_ours else 0
        chance = _by_length(pool.free_chances)
        return Rules(self._rank(pool), chance, self.gate or 0, gate_chance or 0)

    def suspension_limit(self, pool: ReplayedPool, machine: int) -> SuspensionLimit:
        def limit(now: int, ran: int) -> float:
            if self.policy != KEEP_SUSPENDED:
                return LONGEST_STAY if self.policy == STOCK_12H else STOCK_SUSPENSION
            earned = stay.earned_stay(LONGEST_STAY, ran)
            return max(STOCK_SUSPENSION, stay.patience(pool.visits[machine].like(now), earned))

        return limit

    def _rank(self, pool: ReplayedPool) -> ByRowAndLength:
        keeps = self.policy == KEEP_SUSPENDED
        chance = _by_length(pool.finish_chances if keeps else pool.free_chances)
        if self.policy == "forecast":
            return chance
        if self.is_ours:
            long = CHANCE_HOURS.index(ranking.LONG_HOURS)
            return lambda row, length: ranking.rank(
                length / HOUR, chance(row, length), pool.free_chances[row][long]
            )
        is_blind = self.policy not in POLICIES or (pool.private and self.policy == "owner_factor")
        ranks = pool.offers.ranks("random" if is_blind else self.policy, 1)
        return lambda row, _: ranks[row]


_chance_for = cache(chance_for)


def _by_length(ads: Sequence[Coarse]) -> ByRowAndLength:
    return lambda row, length: _chance_for(length / HOUR, ads[row])


SCENARIOS = [
    Scenario(load, policy, gate)
    for load in LOADS
    for policy in (STOCK, *_OURS, STOCK_12H, *POLICIES)
    for gate in (None, *_MIN_CHANCES.get(policy, ()))
]
