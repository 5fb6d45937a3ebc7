"""True load: yield to the owner's load, with thresholds in cores."""

from collections.abc import Mapping

from ownerfactor.base.settings import BadSetting, Setting, number, optional
from ownerfactor.desktop.policies.policy import NO_JOB, Policy, yielding

YIELD_LOAD = Setting(
    "OWNERFACTOR_YIELD_LOAD",
    "",
    optional(number(0, 4096)),
    "Switches on the true-load policy: suspend jobs when the owner uses this many cores.",
    metavar="CORES",
)
START_LOAD = Setting(
    "OWNERFACTOR_START_LOAD",
    "0.5",
    optional(number(0, 4096)),
    "Under the true-load policy, start and resume jobs when the owner uses at most this many "
    "cores.",
    metavar="CORES",
)

_CONFIG = f"""
# With no sampler, HTCondor's own estimate stands in.
OwnerFactorLoad = (MY.OwnerLoad ?: (MY.TotalLoadAvg - MY.TotalCondorLoadAvg))
OwnerFactorLoadIsHigh = ($(OwnerFactorLoad) >= real("$(OWNERFACTOR_YIELD_LOAD)"))
OwnerFactorLoadIsLow = ($(OwnerFactorLoad) <= real("$(OWNERFACTOR_START_LOAD)"))
{yielding(when="$(OwnerFactorLoadIsHigh)", until="$(OwnerFactorLoadIsLow)")}

# The per-slot load tests of POLICY:DESKTOP follow ours. Whatever else the site tests still holds.
HighLoad = ifThenElse($(OwnerFactorLoadIsHigh), -1e6, 1e6)
BackgroundLoad = ifThenElse({NO_JOB} || $(OwnerFactorLoadIsLow), 1e6, -1e6)

# A load that this policy tolerates is no visit by the owner.
if ! defined OWNERFACTOR_LOAD_THRESHOLD
  OWNERFACTOR_LOAD_THRESHOLD = $(OWNERFACTOR_START_LOAD)
endif
"""


def _check(knobs: Mapping[str, str]) -> None:
    start, stop = START_LOAD.read(knobs) or 0, YIELD_LOAD.read(knobs) or 0
    if stop <= start:
        raise BadSetting(
            YIELD_LOAD.knob, f"is {stop:g}, but must be above {START_LOAD.knob} ({start:g})"
        )


TRUE_LOAD = Policy((YIELD_LOAD, START_LOAD), _CONFIG, _check, follows_live_values=True)
