"""The forecast, as attributes that expire."""

from ownerfactor.attributes.risk_curve import CURVE_ATTRIBUTES, RiskCurve
from ownerfactor.condor.classad import Expiring, Expression, Value
from ownerfactor.condor.job_length import DEFAULT_HOURS, job_hours
from ownerfactor.forecast.constants import SHIPPED
from ownerfactor.forecast.outlook import Outlook
from ownerfactor.levels import QUARTER


def forecast_values(outlook: Outlook, now: int, until: int) -> dict[str, Value]:
    chances = {hours: round(chance, 4) for hours, chance in outlook.chances.items()}
    values: dict[str, Value] = {
        f"OwnerFreeChance{hours}h": _live(repr(chance), chance, until)
        for hours, chance in chances.items()
    }
    for_job = "0.0"
    if outlook.risks is not None:
        # The curve itself is dated, and does not expire, so a job's record can keep it.
        curve = RiskCurve.from_risks(now - now % QUARTER, outlook.risks, SHIPPED.spread)
        values |= zip(CURVE_ATTRIBUTES, curve, strict=True)
        values["OwnerRiskNow"] = Expression(curve.now_expression(now), outlook.elapsed)
        for_job = curve.chance_expression()
    values["OwnerFreeChance"] = _live(for_job, chances[DEFAULT_HOURS], until)
    values["OwnerJobHours"] = job_hours()
    if outlook.spare_cpus is not None:
        values["OwnerSpareCpus"] = Expiring(outlook.spare_cpus, until)
    return values


def _live(chance: str, plain: float, until: int) -> Expiring:
    """OwnerPresent is minutes fresher than the forecast."""
    text = f"ifThenElse(MY.OwnerPresent =?= true, 0.0, {chance})"
    return Expiring(Expression(text, plain), until)
