"""How the negotiator orders machines for a job: as HTCondor's macros, and in Python for replay."""

from ownerfactor.condor.job_length import job_hours
from ownerfactor.levels import HOUR

LONG_HOURS = 8
_SHORT = 2 * HOUR
_SPARING = 0.05

MACROS = f"""\
# With no forecast, the score counts for less the longer the job is, and never for over a half.
OwnerHours = {job_hours().text}
OwnerChanceOrScore = (MY.OwnerFreeChance ?: ((MY.OwnerFactor ?: 0.5) / (2 + pow($(OwnerHours), 2))))

# Of two machines that are about as safe for a short job, it leaves the one that long jobs can use.
OwnerSparing = ifThenElse((TARGET.OwnerLength <= {_SHORT}) =?= true, \\
  1 - {_SPARING} * (MY.OwnerFreeChance{LONG_HOURS}h ?: 0), 1)"""


def sparing(length: int) -> float:
    """The rank is the job's chance * (1 - this * the machine's chance for LONG_HOURS)."""
    return _SPARING if length <= _SHORT else 0.0
