"""What START asks of a job's chance: on every desktop, and under `--min-chance`."""

from ownerfactor.base.settings import Setting, number, optional
from ownerfactor.desktop.ad.chances import FREE_CHANCE
from ownerfactor.desktop.policies.policy import Policy, starting_only_if
from ownerfactor.model import gate, ranking
from ownerfactor.model.forecast.coarse import chance_expression
from ownerfactor.model.job_length import DEFAULT_HOURS, LENGTH_ATTRIBUTES, job_hours

REUSE_CHANCE = Setting(
    "OWNERFACTOR_REUSE_CHANCE",
    "0.8",
    optional(number(0, 1)),
    "Let a longer job follow a shorter one onto this machine without being ranked only if its "
    "chance is at least this. 0 lets every job.",
    metavar="P",
)
MIN_CHANCE = Setting(
    "OWNERFACTOR_MIN_CHANCE",
    "",
    optional(number(0, 1)),
    "Start a job only if its chance is at least this, even if no other job wants the machine.",
    metavar="P",
)

_CHANCE = f"""\
## A job's chance

# The cron prints these too. From here they are in the first ad of a startd that has just started.
OwnerJobHours = {job_hours().text}
OwnerFreeChance = {chance_expression(FREE_CHANCE)}
STARTD_ATTRS = $(STARTD_ATTRS) OwnerJobHours OwnerFreeChance
OwnerChanceHere = ({ranking.CHANCE} ?: 0)"""

_GATE = f"""\
## The gate, for jobs to which an access point has given an OwnerMinChance

# The startd notes when this changes, in OwnerHasRoomTime. It may do so only after it has told the
# collector of the room, which is then as new as the ad.
OwnerHasRoom = (State == "Unclaimed" && Cpus > 0)
STARTD_ATTRS = $(STARTD_ATTRS) OwnerHasRoom
STARTD_LATCH_EXPRS = $(STARTD_LATCH_EXPRS) OwnerHasRoom
OwnerSecondsFree = \\
  (time() - ifThenElse(MY.OwnerHasRoomValue =?= 1, MY.OwnerHasRoomTime, MY.MyCurrentTime))
# Not OwnerFinishChance, which more jobs would pass: short jobs would lose their first pick.
OwnerStandsBack = (TARGET.OwnerMinChance > 0 && MY.DynamicSlot =!= true && \\
  (MY.OwnerFreeChance ?: 0) < {gate.BAR})
{starting_only_if("$(OwnerStandsBack) =!= true")}"""

# Spelled so that the pattern, which is part of START, does not find itself.
_BARE_NAMES = "|".join(f"[{name[0]}]{name[1:]}" for name in LENGTH_ATTRIBUTES)
_LENGTHS_DIFFER = " || ".join(f"MY.{name} =!= TARGET.{name}" for name in LENGTH_ATTRIBUTES)
# Each test of whether the negotiator was skipped is true only then. If a later HTCondor drops one
# of these attributes, jobs go unranked again, and still start.
_CLAIMS = f"""\
## Jobs that reuse a claim, or take what another job has left of a partitionable slot

# POLICY:DESKTOP blanks this, and a claim then lasts for ever. 1200 is HTCondor's usual value.
if ! defined CLAIM_WORKLIFE
  CLAIM_WORKLIFE = 1200
  # From 25.10, a job on an older claim would otherwise be requeued at its next checkpoint.
  CHECK_REACTIVATE_AFTER_CHECKPOINT = false
endif

# The negotiator found this machine best for a claim's job, so it will do for one that is no longer.
STARTD_JOB_ATTRS = $(STARTD_JOB_ATTRS) {" ".join(LENGTH_ATTRIBUTES)}
OwnerClaimHours = {job_hours("MY").text}
OwnerNewClaimHours = \\
  ifThenElse(JobUniverse > 0 && time() - EnteredCurrentState < 300, OwnerClaimHours, 0) ?: 0
STARTD_ATTRS = $(STARTD_ATTRS) OwnerClaimHours OwnerNewClaimHours
STARTD_PARTITIONABLE_SLOT_ATTRS = $(STARTD_PARTITIONABLE_SLOT_ATTRS) OwnerNewClaimHours
OwnerIsSafe = ($(OwnerChanceHere) >= real("$(OWNERFACTOR_REUSE_CHANCE)"))

# A claim between two jobs. Only the startd knows the last one, and has its JobUniverse.
OwnerReuse = (MY.State =?= "Claimed" && MY.Activity =?= "Idle" && MY.JobUniverse =!= undefined && \\
  TARGET.JobUniverse =!= 11)
# If the site's START names one of the job's attributes with no TARGET, it reads the last job's.
OwnerStartIsMisled = (({_LENGTHS_DIFFER}) && \\
  regexp("(?<![.a-z])({_BARE_NAMES})", unparse(MY.Start), "i"))
OwnerMayReuse = \\
  ((MY.OwnerJobHours <= MY.OwnerClaimHours || $(OwnerIsSafe)) && !$(OwnerStartIsMisled))
{starting_only_if("!$(OwnerReuse) || $(OwnerMayReuse)")}

# The schedd's copy of what is left of a partitionable slot. It knows the jobs of earlier cycles,
# but not the one just matched. Jobs of up to an hour rank machines alike, and nothing is known
# against a job of no known length.
OwnerLeftovers = (MY.LastSlotName =!= undefined)
OwnerMayShare = (MY.OwnerJobHours <= max({{1, max(MY.ChildOwnerNewClaimHours) ?: 0}}) || \\
  (MY.OwnerJobHours == {DEFAULT_HOURS} && TARGET.ExpectedRuntime =?= undefined) || $(OwnerIsSafe))
{starting_only_if("!$(OwnerLeftovers) || $(OwnerMayShare)")}"""

CONFIG = "\n\n".join((_CHANCE, _GATE, _CLAIMS))


# Unlike the gate, this refuses a job for good, even if the machine then stays idle.
STRICT_GATE = Policy(
    (MIN_CHANCE,), starting_only_if('$(OwnerChanceHere) >= real("$(OWNERFACTOR_MIN_CHANCE)")')
)
