"""Asking the local startd about its slots, and what its IS_OWNER goes by."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ownerfactor.base.errors import ProgramError, ProgramTimeout
from ownerfactor.base.programs import run_program

TIMEOUT = 3  # left to itself, a query waits a minute for a hung startd

# Loading Kerberos, SSL and SciTokens takes over a third of a query's CPU. This query never leaves
# the machine, so it does only what the startd's own policy asks for.
_LOCAL_SECURITY = {
    "_CONDOR_SEC_CLIENT_AUTHENTICATION_METHODS": "FS",
    "_CONDOR_SEC_CLIENT_AUTHENTICATION": "OPTIONAL",
    "_CONDOR_SEC_CLIENT_ENCRYPTION": "OPTIONAL",
    "_CONDOR_SEC_CLIENT_INTEGRITY": "OPTIONAL",
}

# In the order of Slot's fields. The arithmetic is the tool's, so that one clock is used.
_COLUMNS = (
    "SlotType",
    "State",
    "Activity",
    "Cpus",
    "MyCurrentTime - EnteredCurrentState",
    # Slots are connected to the keyboard from the first on. The others invent an idle time.
    "ifThenElse(SlotID == 1, KeyboardIdle, undefined)",
    "ifThenElse(SlotID == 1, ConsoleIdle, undefined)",
    "OwnerNow",
    "Name",
)

# For reading a policy, which is first put in lower case.
_STRING = re.compile(r'"[^"]*"')
_INNERMOST_BRACKETS = re.compile(r"\(([^()]*)\)")
_NO_JOB_OR = re.compile(r"\(target\.\w+ =\?= undefined\) \|\|")
_NAME_NOT_OF_THE_JOB = re.compile(r"(?<![\w.])(?!target\.)(?:my\.)?([a-z_]\w*)")
_INPUT_AND_LOAD = re.compile(r"(keyboard|console)idle|\w*loadavg|state|activity|dynamicslot")
_KEYWORDS = {"start", "ifthenelse", "true", "false", "undefined", "is", "isnt"}


class Slot(NamedTuple):
    kind: str  # Static, Partitionable or Dynamic
    state: str
    activity: str
    cpus: float  # of a partitionable slot, those not yet handed out
    seconds_in_state: float | None = None
    keyboard_idle: float | None = None
    console_idle: float | None = None
    owner_now: bool | None = None  # IS_OWNER as of this query; State can be minutes behind it
    name: str = ""  # as in StartLog, with no host

    def later(self, seconds: float) -> "Slot":
        """The slot after that many seconds in which nothing has happened."""
        timers = ("seconds_in_state", "keyboard_idle", "console_idle")
        running = {name: getattr(self, name) for name in timers}
        return self._replace(**{k: v + seconds for k, v in running.items() if v is not None})


class SlotQuery:
    """Asks the startd for its slots, with as little security as that startd allows."""

    def __init__(self, address_file: str) -> None:
        self._address_file = address_file
        self._strict_address: str | None = None  # of a startd that refused the cheap query

    def slots(self) -> list[Slot]:
        address = read_address(self._address_file)
        if address != self._strict_address:
            try:
                return _query(address, _LOCAL_SECURITY)
            except ProgramTimeout:
                raise
            except ProgramError:
                pass  # It may want more security than the cheap query offers.
        slots = _query(address, {})
        self._strict_address = address
        return slots


def read_address(address_file: str) -> str:
    if not address_file:
        raise ProgramError("HTCondor is not installed")
    try:
        address = Path(address_file).read_text("ascii", "replace").partition("\n")[0].strip()
    except FileNotFoundError:
        raise ProgramError("the startd is not running") from None
    except OSError as error:
        raise ProgramError(f"cannot read {address_file}: {error.strerror}") from None
    if not address.startswith("<"):
        raise ProgramError(f"{address_file} holds no address")
    return address


def vm_job_ids(address_file: str) -> list[str]:
    """The ids of the VM universe jobs that run here, each as CLUSTER.PROC."""
    where = "-direct", read_address(address_file), "-constraint", "JobUniverse == 13"
    return run_program("condor_status", *where, "-af", "JobId", timeout=TIMEOUT).split()


def _query(address: str, environment: dict[str, str]) -> list[Slot]:
    # Backfill slots lend the same cores a second time.
    where = "-direct", address, "-constraint", "BackfillSlot =!= true"
    command = "condor_status", *where, "-af:t", *_COLUMNS
    reply = run_program(*command, timeout=TIMEOUT, environment=environment)
    rows = (line.split("\t") for line in reply.splitlines())
    slots = [_slot(*map(str.strip, row)) for row in rows if len(row) == len(_COLUMNS)]
    if not sum(slot.cpus for slot in slots) > 0:
        raise ProgramError("the startd reported no slots")
    return slots


def _slot(*row: str) -> Slot:
    kind, state, activity, cpus, age, keys, console, owner, name = row
    times = _number(age), _number(keys), _number(console)
    verdict = {"true": True, "false": False}.get(owner)
    return Slot(kind, state, activity, _number(cpus) or 0, *times, verdict, name.partition("@")[0])


def _number(text: str) -> float | None:
    """None for `undefined`, and for the -1 that a new dynamic slot gives as its idle time."""
    return float(text) if text.replace(".", "", 1).isdecimal() else None


def has_owner_policy(knobs: Mapping[str, str]) -> bool:
    return knobs.get("IS_OWNER", "").strip("() ").lower() != "false"


def goes_by_input_and_load(knobs: Mapping[str, str]) -> bool:
    """Whether IS_OWNER depends on nothing else, such as the time. HTCondor's own policies do so."""
    policy = knobs.get("IS_OWNER", "").lower()
    if "start" in policy:  # The usual IS_OWNER is `START =?= false`.
        policy += " " + knobs.get("START", "").lower()
    policy = _without_tests_of_a_job(_STRING.sub("", policy))
    names = set(_NAME_NOT_OF_THE_JOB.findall(policy)) - _KEYWORDS
    return all(_INPUT_AND_LOAD.fullmatch(name) for name in names)


def _without_tests_of_a_job(policy: str) -> str:
    """The policy's words, less each clause `(there is no job || ...)`, such as ours add to START.

    IS_OWNER is evaluated with no job, so such a clause is true whatever else it names.
    """
    mark = "\0"
    policy = _NO_JOB_OR.sub(mark, policy)
    while brackets := _INNERMOST_BRACKETS.search(policy):
        kept = "" if brackets[1].startswith(mark) else brackets[1]
        policy = f"{policy[: brackets.start()]} {kept} {policy[brackets.end() :]}"
    return policy
