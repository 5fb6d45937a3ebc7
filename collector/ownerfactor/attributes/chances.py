"""The forecast, as attributes that expire."""

from collections.abc import Mapping

from ownerfactor.condor.classad import Expiring, Expression, Value
from ownerfactor.condor.job_length import chance_for_job, job_hours, unless_owner_present
from ownerfactor.forecast.outlook import CHANCE_HOURS

# More than are advertised: a straight line from 8 to 24 hours would hide the owner's morning.
CURVE_HOURS = (1, 2, 4, 8, 12, 16, 24)


def forecast_values(
    curve: Mapping[int, float], spare_cpus: int | None, until: int
) -> dict[str, Value]:
    """`curve` has the chance by a job's hours."""
    chances = {hours: round(chance, 4) for hours, chance in curve.items()}
    expressions = {
        f"OwnerFreeChance{h}h": Expression(repr(chances[h]), chances[h]) for h in CHANCE_HOURS
    }
    expressions["OwnerFreeChance"] = chance_for_job(chances)
    values: dict[str, Value] = {
        name: Expiring(unless_owner_present(chance), until) for name, chance in expressions.items()
    }
    values["OwnerJobHours"] = job_hours()
    if spare_cpus is not None:
        values["OwnerSpareCpus"] = Expiring(spare_cpus, until)
    return values
