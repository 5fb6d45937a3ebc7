"""The forecast curves that the schedd saved with each attempt."""

import math
from typing import IO

from ownerfactor.attributes.risk_curve import CURVE_ATTRIBUTES, chance_along
from ownerfactor.condor.job_history import Entry
from ownerfactor.levels import QUARTER
from ownerfactor.outcomes.attempt import UNSEEN

SAVED_CURVE = _START, _SUMS, _SPREAD = [f"MachineAttr{name}0" for name in CURVE_ATTRIBUTES]


class Curves:
    """What an evicted job needed shows only when it finishes, so its curve waits in `file`."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._size = 0

    def keep(self, entry: Entry, start: int, needed: int | None) -> tuple[float, int]:
        """The chance if the time needed is known already, or else the curve's place."""
        sums = entry.get(_SUMS, "")
        if not sums.startswith("{"):
            return math.nan, UNSEEN
        first, spread = entry.get(_START, ""), entry.get(_SPREAD, "")
        if needed is not None:
            return _chance(first, spread, sums, start, needed), UNSEEN
        place = self._size
        self._size += self._file.write(f"{first};{spread};{sums}\n".encode())
        return math.nan, place

    def chance(self, place: int, start: int, needed: int) -> float:
        """Only once every curve is kept."""
        self._file.seek(place)
        first, spread, sums = self._file.readline().decode().split(";", 2)
        return _chance(first, spread, sums, start, needed)


def _chance(first: str, spread: str, sums: str, start: int, needed: int) -> float:
    """NaN if the curve had run out, or is not one."""
    try:
        elapsed = start - int(first)
        # What lies past the job's end stays in one piece, and is not read.
        points = sums.strip("{} \n").split(",", (abs(elapsed) + needed) // QUARTER + 3)
        chance = chance_along(points, float(spread), elapsed, needed or 1)
    except (ValueError, TypeError, ArithmeticError):
        return math.nan
    return chance if chance is not None and 0 <= chance <= 1 else math.nan
