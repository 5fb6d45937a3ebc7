"""Have the negotiator rank every job that is at risk, and not only the first of a claim."""

from ownerfactor.policies.policy import starting_only_if
from ownerfactor.settings import Setting, number, optional

REUSE_CHANCE = Setting(
    "OWNERFACTOR_REUSE_CHANCE",
    "0.8",
    optional(number(0, 1)),
    "Let a job follow another onto this machine without being ranked only if its OwnerFreeChance "
    "is at least this. 0 lets every job.",
    metavar="P",
)

# Each test is true only where the negotiator was skipped. If a later HTCondor drops one of these
# attributes, jobs go unranked again, and still start.
CLAIMS = """\
## Claims

# POLICY:DESKTOP blanks this, and a claim then lasts for ever. 1200 is HTCondor's usual value.
if ! defined CLAIM_WORKLIFE
  CLAIM_WORKLIFE = 1200
endif

# The schedd's copy of what is left of a partitionable slot.
OwnerLeftovers = (MY.LastSlotName =!= undefined)
# A claim between two jobs: as the startd sees it, or else in the schedd's copy. The startd also
# sees a claim's first job while that is idle, but then the job has _condor_SEND_LEFTOVERS.
OwnerReuse = (MY.State =?= "Claimed" && MY.Activity =?= "Idle" && TARGET.JobUniverse =!= 11 && \\
  (MY.TotalClaimRunTime =!= undefined || \\
  (TARGET.JobStatus =?= 1 && TARGET._condor_SEND_LEFTOVERS =?= undefined)))
""" + starting_only_if(
    "!($(OwnerLeftovers) || $(OwnerReuse)) || "
    '(MY.OwnerFreeChance ?: 0) >= real("$(OWNERFACTOR_REUSE_CHANCE)")'
)
