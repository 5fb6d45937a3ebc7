"""Lend no more than the owner leaves unused. With no forecast, the fixed hours' cores or none."""

from textwrap import indent

from ownerfactor.base.settings import Setting, switch
from ownerfactor.desktop.policies import lending
from ownerfactor.desktop.policies.policy import Policy

LEARNED_CPUS = Setting(
    "OWNERFACTOR_LEARNED_CPUS", "false", switch, "Lend no more cores than OwnerSpareCpus."
)

_CONFIG = f"""
# OwnerSpareCpus follows the owner's load, so an hourly cron would be too slow.
OWNERFACTOR_CRON_PERIOD = $(OWNERFACTOR_CRON_PERIOD:300)
if defined OWNERFACTOR_DAY_CPUS
  OwnerLentCpus = min({{$(OwnerFactorFixedCpus), MY.OwnerSpareCpus ?: $(OwnerFactorFixedCpus)}})
else
  OwnerLentCpus = MY.OwnerSpareCpus ?: 0
{indent(lending.CAP, "  ")}
endif
"""

LENDING_SPARE_CPUS = Policy((LEARNED_CPUS,), _CONFIG, lending.check_slots)
