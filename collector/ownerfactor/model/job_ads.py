"""Reading a job's ad: in ClassAd expressions at submission, and alike in Python ever after."""

import re
from functools import partial
from math import inf
from typing import NamedTuple

from ownerfactor.base.levels import HOUR
from ownerfactor.condor.job_history import JobAd, JobStatus
from ownerfactor.model.learner import Profile
from ownerfactor.model.stated import seconds_in, seconds_macro

_UNIVERSES = (5, 10, 13)  # vanilla, Java and VM; the others' jobs are not matched one by one
_LIMITS = ("AllowedJobDuration", "AllowedExecuteDuration", "MaxRuntime")
_NO_LIMIT = 10**9
_USUAL_CHECKPOINT = HOUR  # what HTCondor's manual advises
_CHECKPOINT_EXITS = ("SuccessCheckpointExitCode", "SuccessCheckpointExitSignal")
_PROGRAM_TAIL, _ARGUMENTS_HEAD = 80, 40
# What `profile_of` needs, besides the cluster and the arguments.
PROFILED = (
    *("Owner", "ExpectedRuntime", *_LIMITS, *_CHECKPOINT_EXITS),
    *("CheckpointInterval", "CheckpointNumber", "CommittedTime", "Cmd"),
)
FINISHED = (
    *("Owner", "Cmd", "Args", "Arguments", "ClusterId", "JobUniverse", "JobStatus", "QDate"),
    *("CompletionDate", "JobCurrentStartDate", "CommittedTime", "CommittedSuspensionTime"),
    *("RemoteWallClockTime", "CumulativeSuspensionTime", "WhenToTransferOutput"),
    *("ExitCode", "ExitBySignal", "RequestCpus", "ExpectedRuntime", *_LIMITS),
)


def _only(allowed: str, value: str) -> str:
    return f'toLower(replaceAll("[^{allowed}]+", ifThenElse(isString({value}), {value}, ""), ""))'


IS_OURS = f"member(JobUniverse, {{{', '.join(map(str, _UNIVERSES))}}}) && InteractiveJob =!= true"
_LIMIT_MACROS = "\n".join(seconds_macro(name, _NO_LIMIT) for name in _LIMITS)
# What `profile_of` works out, as a job transform's macros. Names keep only letters and digits.
# Arguments lose their digits too, so that the jobs of a sweep are of one kind.
PROFILE_MACROS = f"""\
EVALMACRO of_user {_only("A-Za-z0-9", "Owner")}
EVALMACRO of_program substr({_only("A-Za-z0-9", "Cmd")}, -{_PROGRAM_TAIL})
EVALMACRO of_arguments substr({_only("A-Za-z", "(Arguments ?: Args)")}, 0, {_ARGUMENTS_HEAD})
EVALMACRO of_usual_checkpoint \\
  ifThenElse(({" ?: ".join(_CHECKPOINT_EXITS)}) =?= undefined, {_NO_LIMIT}, {_USUAL_CHECKPOINT})
{seconds_macro("CheckpointInterval", "$(of_usual_checkpoint)")}
{seconds_macro("ExpectedRuntime", 0)}
{_LIMIT_MACROS}
EVALMACRO of_limit min({{{", ".join(f"$(of_{name})" for name in _LIMITS)}}})"""


class Finished(NamedTuple):
    """A job that ran to its end, and how long its work took."""

    profile: Profile
    seconds: int
    submitted: int
    cpus: float
    succeeded: bool


def kinds(user: str, program: str, arguments: str, cluster: str = "") -> tuple[str, ...]:
    """The groups of like jobs that a job is in, from the narrowest to all of its user's."""
    wider = (f"{user}_{program}_{arguments}", f"{user}_{program}", user)
    return (f"{user}#{cluster}", *wider) if cluster else wider


def profile_of(entry: JobAd) -> Profile:
    user, program = (_only_in("A-Za-z0-9", entry.text(name)) for name in ("Owner", "Cmd"))
    arguments = _only_in("A-Za-z", entry.text("Arguments" if "Arguments" in entry else "Args"))
    cluster = f"{_positive(entry, 'ClusterId'):.0f}"
    return Profile(
        kinds(user, program[-_PROGRAM_TAIL:], arguments[:_ARGUMENTS_HEAD], cluster),
        stated=seconds_in(entry.get("ExpectedRuntime", "")),
        limit=min(seconds_in(entry.get(name, "")) or inf for name in _LIMITS),
        checkpoint=seconds_in(entry.get("CheckpointInterval", "")) or _measured_checkpoint(entry),
    )


def finished_job(entry: JobAd) -> Finished | None:
    """The job in an ad with the attributes FINISHED. None unless it ran to its end on a machine."""
    is_ours = (entry.number("JobUniverse") or _UNIVERSES[0]) in _UNIVERSES and "Owner" in entry
    if not is_ours or entry.number("JobStatus") != JobStatus.COMPLETED:
        return None
    positive = partial(_positive, entry)
    ended, started = positive("CompletionDate"), positive("JobCurrentStartDate")
    # CommittedTime is the attempt that got through. It is 0 for one of under a second.
    seconds = positive("CommittedTime") or (ended - started if started and ended else None)
    if seconds is None and not (seconds := positive("RemoteWallClockTime")):
        return None
    seconds -= positive("CommittedSuspensionTime")
    # Such a job goes on where it was evicted, so its earlier attempts are part of its length.
    if entry.text("WhenToTransferOutput").upper() == "ON_EXIT_OR_EVICT":
        seconds = max(
            seconds, positive("RemoteWallClockTime") - positive("CumulativeSuspensionTime")
        )
    return Finished(
        profile_of(entry),
        seconds=max(1, round(seconds)),
        submitted=int(positive("QDate")),
        cpus=positive("RequestCpus"),
        succeeded=not entry.number("ExitCode") and not entry.is_true("ExitBySignal"),
    )


def _measured_checkpoint(entry: JobAd) -> float:
    if not entry.keys() & _CHECKPOINT_EXITS:
        return inf
    saves = _positive(entry, "CheckpointNumber") + 1 if "CheckpointNumber" in entry else inf
    return _positive(entry, "CommittedTime") / saves or _USUAL_CHECKPOINT


def _positive(entry: JobAd, name: str) -> float:
    return min(max(entry.number(name) or 0, 0), 2**32)


def _only_in(allowed: str, text: str) -> str:
    return re.sub(f"[^{allowed}]+", "", text).lower()
