"""The lease, which lets the cron run hourly, and sooner only when something has happened.

The cron prints the expression OwnerCronDue. The startd evaluates it each period, and runs the cron
unless it is false. Meanwhile the sampler's live ad keeps OwnerSampleTime, OwnerNews and the chances
current.
"""

from collections.abc import Mapping

from ownerfactor.base.levels import HOUR
from ownerfactor.condor.classad import Expiring, Expression, Value, plain
from ownerfactor.desktop.ad.assess import stale_after

LEASE = HOUR


def leased(values: Mapping[str, Value], now: int, news: int) -> dict[str, Value]:
    """The ad with a lease. `news` is the live ad's OwnerNews, from before the history was read."""
    found, ad = plain(values), dict(values)
    status, has_samples = found["OwnerFactorStatus"], "OwnerSampleTime" in found
    if status == "error" and not has_samples:
        return ad  # No lease, since what is wrong may be mended without any news.

    due_when = [
        f"time() >= {now + LEASE}",
        f"time() < {now}",  # The clock has stepped back.
        f"MY.OwnerNews =!= {news}",
    ]
    if status == "stale":
        due_when.append(f"MY.OwnerSampleTime > {now}")  # The sampler is back.
    elif has_samples:
        patience = stale_after(int(found.get("OwnerSampleInterval", 0)))
        due_when.append(f"time() > MY.OwnerSampleTime + {patience}")  # The sampler has stopped.

    if isinstance(spare := values.get("OwnerSpareCpus"), Expiring):
        # The live ad does not renew this value, so its expiry follows the last sample instead.
        cpus = found["OwnerSpareCpus"]
        until = f"min({{MY.OwnerSampleTime, {now + LEASE}}}) + {spare.until - now}"
        ad["OwnerSpareCpus"] = Expression(f"ifThenElse(time() < {until}, {cpus}, undefined)", cpus)
        if cpus:
            cores = f"max({{MY.DetectedCpus, {cpus}}})"  # HTCondor may leave hyperthreads out.
            # The owner has begun to use some of the cores that were spare.
            due_when.append(f"({cores} - round(MY.OwnerLoad) < {cpus}) =?= true")
    return ad | {"OwnerCronDue": Expression(" || ".join(due_when), False)}
