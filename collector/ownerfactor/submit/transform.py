"""The job transform that gives each new job its length, and the map of what has been learned.

The schedd holds the map in memory, so a submission runs no program and opens no file. If the map
is missing or damaged, a lookup finds nothing, and the job gets the default length.
"""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from textwrap import indent

from ownerfactor.base.files import replace_file
from ownerfactor.model import job_ads
from ownerfactor.model.job_length import LADDER
from ownerfactor.model.learner import DEFAULT_LENGTH, Learner, Profile
from ownerfactor.submit.memory import SUBMIT_DIR

MAP = "lengths.map"
_MOST_KINDS = 100  # for one user


def _learned(kind: str, otherwise: object) -> str:
    found = f'int(userMap("ownerfactor", "{kind}"))'
    return f"ifThenElse(({found} > 0) =?= true, {found}, {otherwise})"


# For a job with no attempts, it does what Learner.length does.
CONFIG = f"""\
## Giving each new job its length

SCHEDD_CLASSAD_USER_MAP_NAMES = $(SCHEDD_CLASSAD_USER_MAP_NAMES) ownerfactor
CLASSAD_USER_MAPFILE_ownerfactor = $({SUBMIT_DIR.knob})/{MAP}
JOB_TRANSFORM_NAMES = $(JOB_TRANSFORM_NAMES) ownerfactor
JOB_TRANSFORM_ownerfactor @=end
  REQUIREMENTS {job_ads.IS_OURS}
{indent(job_ads.PROFILE_MACROS, "  ")}
  EVALMACRO of_guess {_learned("$(of_user)", DEFAULT_LENGTH)}
  EVALMACRO of_guess {_learned("$(of_user)_$(of_program)", "$(of_guess)")}
  EVALMACRO of_guess {_learned("$(of_user)_$(of_program)_$(of_arguments)", "$(of_guess)")}
  EVALMACRO of_length \\
    ifThenElse($(of_ExpectedRuntime) > 0, $(of_ExpectedRuntime), min({{$(of_guess), $(of_limit)}}))
  EVALMACRO of_length min({{$(of_length), $(of_CheckpointInterval), {LADDER[-1]}}})
  EVALSET OwnerLength quantize(int(ceiling($(of_length))), {{{", ".join(map(str, LADDER))}}})
  SET OwnerMinChance 0
@end"""


def write_map(folder: Path, learner: Learner) -> None:
    """Write the length of each kind of job, if any has changed.

    Each change costs the schedd a reconfig, so a kind with its wider kind's length is left out.
    """
    by_user = defaultdict(list)
    for kind in learner.finished:
        if "#" not in kind:  # A new job is in no cluster that we know.
            by_user[kind.partition("_")[0]].append(kind)
    lengths = {
        kind: learner.length(Profile((kind,)), {})
        for kinds in by_user.values()
        for kind in kinds[-_MOST_KINDS:]
    }
    text = "".join(
        f"* {kind} {length}\n"
        for kind, length in sorted(lengths.items())
        if kind and length != lengths.get(kind.rpartition("_")[0])
    ).encode()
    with suppress(FileNotFoundError):
        if (folder / MAP).read_bytes() == text:
            return
    replace_file(folder / MAP, text, 0o600)
