"""The forecast as the pool gets it: four chances from now, in tenths. Any job's follows from them.

This is apart from the model, which the sampler must not load.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise

CHANCE_HOURS = (1, 4, 8, 24)

Coarse = tuple[float, ...]  # for each of CHANCE_HOURS


def coarse(chances: Iterable[float]) -> Coarse:
    return tuple(round(chance, 1) for chance in chances)


def chance_for(hours: float, chances: Sequence[float]) -> float:
    """The chance for a job of that length, on straight lines between the four.

    Outside them, the nearest one's risk is taken to be steady.
    """
    points = list(zip(CHANCE_HOURS, chances, strict=True))
    for (start, earlier), (end, later) in pairwise(points):
        if start < hours <= end:
            return earlier + (later - earlier) * (hours - start) / (end - start)
    nearest, chance = points[0] if hours <= CHANCE_HOURS[0] else points[-1]
    return float(chance ** (hours / nearest))


def chance_expression(name: str) -> str:
    """`chance_for` the job being matched, from the attributes NAME1h, NAME4h and so on."""
    hours = "MY.OwnerJobHours"

    def steady(nearest: int) -> str:
        # pow() of undefined is an error, from which no rank could fall back.
        chance = f"MY.{name}{nearest}h"
        return f"ifThenElse({chance} > 0, pow({chance}, {hours} / {nearest}), 0.0)"

    text = steady(CHANCE_HOURS[-1])
    for start, end in reversed(list(pairwise(CHANCE_HOURS))):
        earlier, later = f"MY.{name}{start}h", f"MY.{name}{end}h"
        line = f"{earlier} + ({later} - {earlier}) * ({hours} - {start}) / {end - start}"
        text = f"ifThenElse({hours} <= {end}, {line}, {text})"
    return f"ifThenElse({hours} <= {CHANCE_HOURS[0]}, {steady(CHANCE_HOURS[0])}, {text})"
