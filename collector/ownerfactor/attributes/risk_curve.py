"""The forecast as a dated curve, from which any job's chance follows at any later moment.

`chance_along` and `chance_expression` are one formula, for Python and for HTCondor.
"""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from ownerfactor.levels import QUARTER

CURVE_ATTRIBUTES = ("OwnerRiskStart", "OwnerRisk", "OwnerRiskSpread")  # in the fields' order
_UNIT = 1e-4
_SHORT_OF_THE_END = 1.001  # of the sums' length, so that every moment lies between two points


class RiskCurve(NamedTuple):
    start: int
    sums: list[int]  # the risk met by each quarter hour from `start`, if the machine stays free
    spread: float

    @classmethod
    def from_risks(cls, start: int, risks: Sequence[float], spread: float) -> "RiskCurve":
        return cls(start, [round(risk / _UNIT) for risk in accumulate(risks, initial=0.0)], spread)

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
        return len(self.sums) - _SHORT_OF_THE_END


def chance_along(
    sums: Sequence[int | str], spread: float, elapsed: float, seconds: float
) -> float | None:
    """That a machine which is free after `elapsed` stays so that long. None past the curve's end.

    It reads only four points, so the sums may still be text.
    """
    first = elapsed / QUARTER if elapsed > 0 else 0
    quarters = seconds / QUARTER
    known = min(quarters, len(sums) - _SHORT_OF_THE_END - first)
    if known <= 0:
        return None
    risk = _UNIT * (_sum_at(sums, first + known) - _sum_at(sums, first))
    # Past the curve's end, the same risk comes again and again.
    return math.pow(1 + spread * risk, -quarters / known / spread)


def _sum_at(sums: Sequence[int | str], quarter: float) -> float:
    index = int(quarter)
    low = int(sums[index])
    return low + (quarter - index) * (int(sums[index + 1]) - low)


def _sum_expression(quarter: str) -> str:
    low, high = f"MY.OwnerRisk[int({quarter})]", f"MY.OwnerRisk[int({quarter}) + 1]"
    return f"({low} + ({quarter} - int({quarter})) * ({high} - {low}))"
