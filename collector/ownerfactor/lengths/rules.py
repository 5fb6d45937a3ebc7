"""The job transform, and the files from which it takes what has been learned.

The schedd reads those files at each submission, so it runs no program and needs no reconfig.
"""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from ownerfactor.files import read_working_file, replace_file
from ownerfactor.lengths import job_ads
from ownerfactor.lengths.gate import GATE_CHANCE
from ownerfactor.lengths.ladder import LADDER
from ownerfactor.lengths.learner import DEFAULT_LENGTH, Learner, Profile, Running
from ownerfactor.lengths.memory import SUBMIT_DIR
from ownerfactor.levels import DAY

_MOST_RULES = 100  # for one user, since each submission reads them all
_CAUTIOUS = 0.75  # with no forecast, the best chance that a machine is given of one free hour

# A sleeping machine is let through, since a match only wakes it, and it is then judged afresh.
CHANCE = (
    'ifThenElse(string(MY.OwnerGate ?: true) == "false" || time() > MY.OwnerGateUntil || '
    "TARGET.Offline =?= true, 1.0, TARGET.OwnerFreeChance ?: "
    "ifThenElse((TARGET.OwnerFactor ?: TARGET.OwnerFactorStatus) =?= undefined, 1.0, "
    f"pow(min({{TARGET.OwnerFactor ?: 0.5, {_CAUTIOUS}}}), MY.OwnerLength / 3600.0)))"
)
GATE = "(OwnerChance >= OwnerMinChance)"


def gate_until(now: int) -> int:
    """Unless a pass renews it, the gate lapses, so that no fault of ours holds a job for ever."""
    return (now // DAY + 2) * DAY


_STEPS = ", ".join(map(str, LADDER))
# For a job with no attempts, it does what Learner.length does.
TRANSFORM = f"""\
JOB_TRANSFORM_NAMES = $(JOB_TRANSFORM_NAMES) ownerfactor
JOB_TRANSFORM_ownerfactor @=end
  REQUIREMENTS {job_ads.IS_OURS}
  EVALMACRO of_user {job_ads.USER}
  EVALMACRO of_program {job_ads.PROGRAM}
  EVALMACRO of_arguments {job_ads.ARGUMENTS}
  include ifexist : $({SUBMIT_DIR.knob})/bars.rules
  include ifexist : $({SUBMIT_DIR.knob})/user-$(of_user).rules
  EVALMACRO of_kind "of_length_$(of_user)_$(of_program)"
  EVALMACRO of_guess $($(of_kind)_$(of_arguments):0)
  EVALMACRO of_guess ifThenElse($(of_guess) > 0, $(of_guess), $($(of_kind):0))
  EVALMACRO of_usual $(of_length_$(of_user):{DEFAULT_LENGTH})
  EVALMACRO of_guess min({{ifThenElse($(of_guess) > 0, $(of_guess), $(of_usual)), {job_ads.LIMIT}}})
  EVALMACRO of_stated {job_ads.STATED}
  EVALMACRO of_seconds ifThenElse($(of_stated) > 0, $(of_stated), $(of_guess))
  EVALMACRO of_seconds min({{$(of_seconds), {job_ads.CHECKPOINT}, {LADDER[-1]}}})
  EVALMACRO of_length quantize(int(ceiling($(of_seconds))), {{{_STEPS}}})
  SET OwnerLength $(of_length)
  EVALSET OwnerMinChance min({{$(of_bar_$(of_length):1), real("$({GATE_CHANCE.knob})")}})
  EVALSET OwnerGateUntil (time() / {DAY} + 2) * {DAY}
  SET OwnerChance {CHANCE}
  # A late-materialized job comes here twice. A $ in the job's own text must not be expanded.
  EVALMACRO of_gated regexp("OwnerMinChance", unparse(Requirements))
  EVALMACRO of_plain !regexp("[$]", unparse(Requirements)) && unparse(Requirements) != ""
  if $(of_gated)
  elif $(of_plain)
    SET Requirements ($(MY.Requirements)) && {GATE}
  else
    COPY Requirements OwnerJobRequirements
    SET Requirements OwnerJobRequirements && {GATE}
  endif
@end"""


def write_rules(
    folder: Path, learner: Learner, running: Running, bars: Mapping[int, float]
) -> None:
    by_user = defaultdict(list)
    for kind in learner.finished:
        if "#" not in kind:  # A new job is in no cluster that we know.
            by_user[kind.partition("_")[0]].append(kind)
    texts = {"bars.rules": "".join(f"of_bar_{length} = {bar}\n" for length, bar in bars.items())}
    for user, kinds in by_user.items():
        texts[f"user-{user}.rules"] = "".join(
            f"of_length_{kind} = {learner.length(Profile((kind,)), running)}\n"
            for kind in sorted(kinds[-_MOST_RULES:])
        )
    for path in folder.glob("*.rules"):
        if path.name not in texts:
            path.unlink()
        elif read_working_file(path) == texts[path.name].encode():
            del texts[path.name]
    for name, text in texts.items():
        replace_file(folder / name, text.encode(), 0o600)
