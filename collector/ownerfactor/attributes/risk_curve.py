"""The forecast as a dated curve, from which any job's chance follows at any later moment.

`chance` and `chance_expression` are one formula, for Python and for HTCondor.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from ownerfactor.levels import QUARTER

CURVE_ATTRIBUTES = ("OwnerRiskStart", "OwnerRisk", "OwnerRiskSpread")  # in the fields' order
_UNIT = 1e-4


class RiskCurve(NamedTuple):
    start: int
    sums: list[int]  # the risk met by each quarter hour from `start`, if the machine stays free
    spread: float

    @classmethod
    def from_risks(cls, start: int, risks: Sequence[float], spread: float) -> "RiskCurve":
        return cls(start, [round(risk / _UNIT) for risk in accumulate(risks, initial=0.0)], spread)

    def chance(self, at: float, seconds: float) -> float | None:
        """That a machine which is free `at` stays so that long. None once the curve has run out."""
        first = max(0, at - self.start) / QUARTER
        quarters = seconds / QUARTER
        known = min(quarters, self._last - first)
        if known <= 0:
            return None
        risk = _UNIT * (self._sum_at(first + known) - self._sum_at(first))
        # Past the curve's end, the same risk comes again and again.
        return float((1 + self.spread * risk) ** (-quarters / known / self.spread))

    def now_expression(self, made: int) -> str:
        """For OwnerRiskNow. A clock that is behind this machine's reads as `made`."""
        return f"(max({{time(), {made}}}) - {self.start}) / {QUARTER}.0"

    def chance_expression(self, hours: str = "MY.OwnerJobHours") -> str:
        """For the job being matched, or for other `hours`."""
        # `pool` supplies its own OwnerJobHours, which a helper attribute would not see.
        first, quarters = "MY.OwnerRiskNow", f"4 * {hours}"
        last = f"min({{{first} + {quarters}, {self._last}}})"
        risk = f"{_UNIT} * ({_sum_expression(last)} - {_sum_expression(first)})"
        repeats = f"max({{1, {quarters} / ({self._last} - {first})}})"
        return f"pow(1 + {self.spread} * {risk}, -{repeats} / {self.spread})"

    @property
    def _last(self) -> float:
        """Just short of the last point, so that every moment lies between two."""
        return len(self.sums) - 1.001

    def _sum_at(self, quarter: float) -> float:
        index, part = divmod(quarter, 1)
        low, high = self.sums[int(index) : int(index) + 2]
        return low + part * (high - low)


def _sum_expression(quarter: str) -> str:
    low, high = f"MY.OwnerRisk[int({quarter})]", f"MY.OwnerRisk[int({quarter}) + 1]"
    return f"({low} + ({quarter} - int({quarter})) * ({high} - {low}))"
