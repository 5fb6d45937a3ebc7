"""An ad that lasts an hour, for as long as the sampler is alive and has no news.

The startd looks at OwnerCronDue each period, and runs the cron unless that is false. Meanwhile the
sampler's live values keep OwnerSampleTime, OwnerNews and the chances current.
"""

from collections.abc import Mapping

from ownerfactor.base.levels import HOUR
from ownerfactor.condor.classad import Expiring, Expression, Value, plain
from ownerfactor.desktop.ad.assess import stale_after

LEASE = HOUR


def leased(values: Mapping[str, Value], now: int, news: int) -> dict[str, Value]:
    """`news` is the live ad's OwnerNews, from before the history was read."""
    found, lasting = plain(values), dict(values)
    if found["OwnerFactorStatus"] == "error" and "OwnerSampleTime" not in found:
        return lasting  # What is wrong may be mended without any news.
    reasons = [f"time() >= {now + LEASE}", f"time() < {now}", f"MY.OwnerNews =!= {news}"]
    if found["OwnerFactorStatus"] == "stale":
        reasons.append(f"MY.OwnerSampleTime > {now}")
    elif "OwnerSampleTime" in found:
        patience = stale_after(int(found.get("OwnerSampleInterval", 0)))
        reasons.append(f"time() > MY.OwnerSampleTime + {patience}")
    if isinstance(spare := values.get("OwnerSpareCpus"), Expiring):
        cpus = found["OwnerSpareCpus"]
        until = f"min({{MY.OwnerSampleTime, {now + LEASE}}}) + {spare.until - now}"
        text = f"ifThenElse(time() < {until}, {cpus}, undefined)"
        lasting["OwnerSpareCpus"] = Expression(text, cpus)
        # They are fewer once the owner uses more than usual. HTCondor may leave hyperthreads out.
        cores = f"max({{MY.DetectedCpus, {cpus}}})"
        reasons += [f"({cores} - round(MY.OwnerLoad) < {cpus}) =?= true"] if cpus else []
    return lasting | {"OwnerCronDue": Expression(" || ".join(reasons), False)}
