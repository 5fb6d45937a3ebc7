"""How the negotiator orders machines for a job.

`rank` is what MACROS come to for desktops of one size that have a forecast, as in replay.
"""

from ownerfactor.model.job_length import job_hours
from ownerfactor.model.score import NEUTRAL

LONG_HOURS = 8
_SHORT_HOURS = 2
_SPARING = 0.02  # how much of its rank a short job gives up, to leave a calm desktop to long ones

# A job that holds a GPU is not kept suspended, so any visit may end it.
CHANCE = (
    "ifThenElse((TARGET.RequestGPUs ?: 0) > 0, MY.OwnerFreeChance, "
    "MY.OwnerFinishChance ?: MY.OwnerFreeChance)"
)

MACROS = f"""\
# With no forecast, the score counts for less the longer the job is, and never for over a half.
OwnerHours = {job_hours().text}
OwnerChanceOrScore = ({CHANCE} ?: ((MY.OwnerFactor ?: 0.5) / (2 + pow($(OwnerHours), 2))))

# A short job leaves the machines that long jobs can use: calm desktops a little, servers more.
OwnerIsServer = (MY.OwnerFreeChance == 1 && MY.OwnerFreeChance{LONG_HOURS}h =?= undefined) =?= true
OwnerSparing = ifThenElse($(OwnerHours) > {_SHORT_HOURS}, 1, \\
  ifThenElse($(OwnerIsServer), 0.75, 1 - {_SPARING} * (MY.OwnerFreeChance{LONG_HOURS}h ?: 0)))

# Where chances differ little, a small slot comes first, and a GPU is left to a job that needs one.
OwnerPacking = (1 - 0.15 * (1 - pow(max({{MY.Cpus ?: 1, 1}}), -0.5)) - (MY.Memory ?: 0) / 1.0e9 - \\
  0.2 * ((MY.GPUs ?: 0) > 0 && (TARGET.RequestGPUs ?: 0) == 0))"""


def rank(hours: float, chance: float, chance_for_long: float) -> float:
    return chance * (1 - _SPARING * chance_for_long) if hours <= _SHORT_HOURS else chance


def chance_from_score(hours: float, owner_factor: float | None) -> float:
    """What stands in for the chance of a machine with no forecast, as in OwnerChanceOrScore."""
    return (NEUTRAL if owner_factor is None else owner_factor) / (2 + hours**2)
