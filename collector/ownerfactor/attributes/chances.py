"""The forecast, as attributes that expire."""

from ownerfactor.condor.classad import Expiring, Expression, Value
from ownerfactor.condor.job_length import chance_for_job, job_hours, unless_owner_present
from ownerfactor.forecast.outlook import Outlook


def forecast_values(outlook: Outlook, until: int) -> dict[str, Value]:
    chances = {hours: round(chance, 4) for hours, chance in outlook.chances.items()}
    expressions = {f"OwnerFreeChance{h}h": Expression(repr(c), c) for h, c in chances.items()}
    expressions["OwnerFreeChance"] = chance_for_job(chances)
    values: dict[str, Value] = {
        name: Expiring(unless_owner_present(chance), until) for name, chance in expressions.items()
    }
    values["OwnerJobHours"] = job_hours()
    if outlook.spare_cpus is not None:
        values["OwnerSpareCpus"] = Expiring(outlook.spare_cpus, until)
    return values
