"""Reading a job's ad: in ClassAd expressions at submission, and alike in Python ever after."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from math import inf
from typing import NamedTuple

from ownerfactor.condor.job_history import Entry, entries
from ownerfactor.lengths.learner import Profile
from ownerfactor.levels import HOUR

_UNIVERSES = (5, 10, 13)  # vanilla, Java and VM; the others' jobs are not matched one by one
_COMPLETED = 4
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


def _seconds(value: str, otherwise: object) -> str:
    """A positive number, which may be in quotes."""
    usable = f"(real({value}) > 0) =?= true"
    return f"ifThenElse({usable}, min({{real({value}), {_NO_LIMIT}}}), {otherwise})"


def _only(allowed: str, value: str) -> str:
    return f'toLower(replaceAll("[^{allowed}]+", ifThenElse(isString({value}), {value}, ""), ""))'


IS_OURS = f"member(JobUniverse, {{{', '.join(map(str, _UNIVERSES))}}}) && InteractiveJob =!= true"
# Names keep only letters and digits, since they go into macros and file names. Arguments lose their
# digits too, so that the jobs of a sweep are of one kind.
USER = _only("A-Za-z0-9", "Owner")
PROGRAM = f"substr({_only('A-Za-z0-9', 'Cmd')}, -{_PROGRAM_TAIL})"
ARGUMENTS = f"substr({_only('A-Za-z', '(Arguments ?: Args)')}, 0, {_ARGUMENTS_HEAD})"
STATED = _seconds("ExpectedRuntime", 0)
LIMIT = f"min({{{', '.join(_seconds(name, _NO_LIMIT) for name in _LIMITS)}}})"
CHECKPOINT = _seconds(
    "CheckpointInterval",
    "ifThenElse(SuccessCheckpointExitCode =?= undefined && SuccessCheckpointExitSignal =?= "
    f"undefined, {_NO_LIMIT}, "
    f"{_seconds('real(CommittedTime) / (CheckpointNumber + 1)', _USUAL_CHECKPOINT)})",
)


class Finished(NamedTuple):
    profile: Profile
    id: str
    seconds: int
    submitted: int
    ended: int
    cpus: float
    succeeded: bool
    eased: int


def kinds(user: str, program: str, arguments: str, cluster: str = "") -> tuple[str, ...]:
    wider = (f"{user}_{program}_{arguments}", f"{user}_{program}", user)
    return (f"{user}#{cluster}", *wider) if cluster else wider


def profile_of(entry: Entry) -> Profile:
    user, program = (_only_in("A-Za-z0-9", entry.text(name)) for name in ("Owner", "Cmd"))
    arguments = _only_in("A-Za-z", entry.text("Arguments" if "Arguments" in entry else "Args"))
    cluster = f"{_positive(entry, 'ClusterId'):.0f}"
    return Profile(
        kinds(user, program[-_PROGRAM_TAIL:], arguments[:_ARGUMENTS_HEAD], cluster),
        stated=_positive(entry, "ExpectedRuntime") or None,
        limit=min(_positive(entry, name) or inf for name in _LIMITS),
        checkpoint=_positive(entry, "CheckpointInterval") or _measured_checkpoint(entry),
    )


def finished_jobs(history: Iterable[str]) -> Iterator[Finished | None]:
    """None for an entry that is no job which ran to its end on a machine."""
    names = (
        *("Owner", "Cmd", "Args", "Arguments", "ClusterId", "JobUniverse", "JobStatus", "QDate"),
        *("CompletionDate", "JobCurrentStartDate", "CommittedTime", "CommittedSuspensionTime"),
        *("RemoteWallClockTime", "ExitCode", "ExitBySignal", "RequestCpus", "OwnerEased"),
        "ProcId",
    )
    for entry in entries(history, names, any_case=("ExpectedRuntime", *_LIMITS)):
        usable = (entry.number("JobUniverse") or _UNIVERSES[0]) in _UNIVERSES and "Owner" in entry
        ended = usable and entry.number("JobStatus") == _COMPLETED
        yield _finished(entry) if ended else None


def _finished(entry: Entry) -> Finished | None:
    positive = partial(_positive, entry)
    ended, started = positive("CompletionDate"), positive("JobCurrentStartDate")
    # CommittedTime is the attempt that got through. It is 0 for one of under a second.
    seconds = positive("CommittedTime") or (ended - started if started and ended else None)
    if seconds is None and not (seconds := positive("RemoteWallClockTime")):
        return None
    return Finished(
        profile_of(entry),
        f"{positive('ClusterId'):.0f}.{positive('ProcId'):.0f}",
        seconds=max(1, round(seconds - positive("CommittedSuspensionTime"))),
        submitted=int(positive("QDate")),
        ended=int(ended),
        cpus=positive("RequestCpus"),
        succeeded=not entry.number("ExitCode") and entry.get("ExitBySignal") != "true",
        eased=int(positive("OwnerEased")),
    )


def _measured_checkpoint(entry: Entry) -> float:
    if not entry.keys() & _CHECKPOINT_EXITS:
        return inf
    saves = _positive(entry, "CheckpointNumber") + 1 if "CheckpointNumber" in entry else inf
    return _positive(entry, "CommittedTime") / saves or _USUAL_CHECKPOINT


def _positive(entry: Entry, name: str) -> float:
    return min(max(entry.number(name) or 0, 0), 2**32)


def _only_in(allowed: str, text: str) -> str:
    return re.sub(f"[^{allowed}]+", "", text).lower()
