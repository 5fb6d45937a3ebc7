"""An ad that lasts an hour, for as long as the sampler is alive and has no news.

The startd looks at OwnerCronDue each period, and runs the cron unless that is false. The live job
keeps OwnerSampleTime and OwnerNews current meanwhile.
"""

from collections.abc import Mapping
from typing import Any

from ownerfactor.attributes.assess import stale_after
from ownerfactor.attributes.risk_curve import CURVE_ATTRIBUTES, RiskCurve
from ownerfactor.condor.classad import Expiring, Expression, Value, literal, plain
from ownerfactor.forecast.outlook import CHANCE_HOURS
from ownerfactor.levels import HOUR

LEASE = HOUR


def leased(values: Mapping[str, Value], now: int, news: int) -> dict[str, Value]:
    """`news` is the live ad's OwnerNews, from before the history was read."""
    if "OwnerSampleTime" not in values:
        return dict(values)  # What is wrong may be mended without any news.
    lasting = {**values, **_chances_from_the_curve(values)}
    due = " || ".join(_reasons_to_run(values, now, news))
    return {
        **{name: _until_the_sampler_stops(value, now) for name, value in lasting.items()},
        "OwnerCronDue": Expression(due, False),
    }


def _reasons_to_run(values: Mapping[str, Value], now: int, news: int) -> list[str]:
    found = plain(values)
    reasons = [f"time() >= {now + LEASE}", f"time() < {now}", f"MY.OwnerNews =!= {news}"]
    if found["OwnerFactorStatus"] == "stale":
        return [*reasons, f"MY.OwnerSampleTime > {now}"]
    patience = stale_after(int(found.get("OwnerSampleInterval", 0)))
    if found.get("OwnerFreeChance") == 0 and "OwnerRisk" not in values:
        reasons.append("MY.OwnerPresent =!= true")
    if spare := found.get("OwnerSpareCpus"):  # They are fewer once the owner uses more than usual.
        cores = f"max({{MY.DetectedCpus, {spare}}})"  # HTCondor may leave hyperthreads out.
        reasons.append(f"({cores} - round(MY.OwnerLoad) < {spare}) =?= true")
    return [*reasons, f"time() > MY.OwnerSampleTime + {patience}"]


def _chances_from_the_curve(values: Mapping[str, Any]) -> dict[str, Value]:
    """A fixed number would still tell of the hour that has passed."""
    if "OwnerRisk" not in values:
        return {}
    curve = RiskCurve(*(values[name] for name in CURVE_ATTRIBUTES))
    chances: dict[str, Value] = {}
    for hours in CHANCE_HOURS:
        fixed = values[name := f"OwnerFreeChance{hours}h"]
        text = f"ifThenElse(MY.OwnerPresent =?= true, 0.0, {curve.chance_expression(str(hours))})"
        chances[name] = fixed._replace(value=fixed.value._replace(text=text))
    return chances


def _until_the_sampler_stops(value: Value, now: int) -> Value:
    if not isinstance(value, Expiring):
        return value
    until = f"min({{MY.OwnerSampleTime, {now + LEASE}}}) + {value.until - now}"
    text = f"ifThenElse(time() < {until}, {literal(value.value)}, undefined)"
    return Expression(text, plain({"": value})[""])
