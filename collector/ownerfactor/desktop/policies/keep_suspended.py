"""`--keep-suspended`: lengthen the site's MaxSuspendTime for a job that has earned it."""

from ownerfactor.desktop.policies.policy import Policy
from ownerfactor.model import stay

_CONFIG = f"""
# On a reused claim, TotalJobRunTime is the last job's until this one has run for a second.
OwnerRan = min({{MY.TotalJobRunTime ?: 0, MY.EnteredCurrentActivity - MY.JobStart}})
OwnerLastSaved = max({{MY.JobStart, TARGET.JobLastCheckpointTime ?: 0}})
OwnerAtStake = ifThenElse(TARGET.WhenToTransferOutput =?= "ON_EXIT_OR_EVICT", 0, \\
  min({{$(OwnerRan), MY.EnteredCurrentActivity - $(OwnerLastSaved)}}))

# Time suspended counts against these limits, and a job that passes one is held.
OwnerTimeLeft = (min({{MY.JobStart + (TARGET.AllowedJobDuration ?: 1e9), \\
  $(OwnerLastSaved) + (TARGET.AllowedExecuteDuration ?: 1e9)}}) - time() - 30)
OwnerCanFinish = ($(OwnerTimeLeft) > max({{0, 3600 * MY.OwnerJobHours - $(OwnerRan)}}))
OwnerHoldsGpu = ((TARGET.RequestGPUs ?: 0) > 0 || (MY.GPUs ?: 0) > 0)

OwnerStay = ifThenElse(($(OwnerCanFinish) && !$(OwnerHoldsGpu)) =?= true, {stay.EARNED_STAY}, 0)
MaxSuspendTime = max({{$(MaxSuspendTime), $(OwnerStay)}})

# In the two cases below it has no stay, so MaxSuspendTime is the site's own.
OwnerOverstayed = (time() - MY.JobStart - MY.TotalJobRunTime > $(MaxSuspendTime))
# A job that runs for longer than expected starts again, rather than be held because of its stay.
PREEMPT = ($(PREEMPT)) || ($(OwnerTimeLeft) <= 0 && $(OwnerOverstayed)) =?= true
# The owner cannot wait for a job that is slow to exit. It is still vacated first: on 23.9, a job
# that is killed while suspended does not become idle again.
KILL = ($(KILL)) || (MY.OwnerNeedsMemory && $(OwnerOverstayed)) =?= true
"""

KEEPING_SUSPENDED = Policy((stay.KEEP_SUSPENDED,), _CONFIG, follows_live_values=True)
