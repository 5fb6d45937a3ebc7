"""ClassAd expressions that depend on the job being matched, and on the live values."""

from collections.abc import Mapping
from itertools import pairwise

from ownerfactor.condor.classad import Expression

DEFAULT_HOURS = 4
_LONGEST = 10**9  # seconds; ClassAd arithmetic on infinity is an error


def job_hours() -> Expression:
    text = f"{DEFAULT_HOURS}.0"
    for seconds in ("TARGET.AllowedExecuteDuration", "TARGET.ExpectedRuntime"):
        usable = f"(isInteger({seconds}) || isReal({seconds})) && {seconds} > 0"
        text = f"ifThenElse({usable}, min({{{seconds}, {_LONGEST}}}) / 3600.0, {text})"
    return Expression(text, float(DEFAULT_HOURS))


def chance_for_job(chances: Mapping[int, float]) -> Expression:
    """Straight lines between the known lengths; past the last, the same risk again and again."""
    hours = "MY.OwnerJobHours"
    points = [(0, 1.0 if any(chances.values()) else 0.0), *sorted(chances.items())]
    text = f"pow({points[-1][1]}, {hours} / {points[-1][0]})"
    for (near, high), (far, low) in reversed(list(pairwise(points))):
        line = f"{low} + {round(high - low, 9)} * ({far} - {hours}) / {far - near}"
        text = f"ifThenElse({hours} <= {far}, {line}, {text})"
    return Expression(text, chances[DEFAULT_HOURS])


def unless_owner_present(chance: Expression) -> Expression:
    """The live value is minutes fresher than the forecast."""
    return Expression(f"ifThenElse(MY.OwnerPresent =?= true, 0.0, {chance.text})", chance.plain)
