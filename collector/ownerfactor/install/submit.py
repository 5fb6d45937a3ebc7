"""`setup submit`: learn how long jobs run, and hold back those that are at risk."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from ownerfactor.condor.knobs import read_knobs
from ownerfactor.condor.origins import read_origins
from ownerfactor.errors import OwnerFactorError, ProgramError
from ownerfactor.install import account, dropins, role
from ownerfactor.install.role import Change, Changes, Plan, Role, Steps
from ownerfactor.lengths import rules, schedd
from ownerfactor.lengths.gate import GATE_CHANCE
from ownerfactor.lengths.learn import is_our_file
from ownerfactor.lengths.memory import SUBMIT_DIR

# Read last, since it adds to the site's lists.
SUBMIT_FILE = "zz-ownerfactor-submit.conf"
_OPTIONS = (GATE_CHANCE, SUBMIT_DIR)
_OUR_ENTRIES = {"JOB_TRANSFORM_NAMES": "ownerfactor", "DAEMON_LIST": "OWNER_LEARNER"}


def lists_without_us(knobs: Mapping[str, str]) -> list[str]:
    entries = {knob: knobs.get(knob, "").replace(",", " ").split() for knob in _OUR_ENTRIES}
    return [knob for knob, ours in _OUR_ENTRIES.items() if ours not in entries[knob]]


def _plan(changes: Changes) -> Plan:
    options, knobs = role.settle(changes, SUBMIT_FILE, "SCHEDD")
    GATE_CHANCE.read(knobs)
    folder = Path(SUBMIT_DIR.read(knobs))
    if not Path(dropins.argument_path(folder)).is_absolute():
        raise OwnerFactorError(f"{SUBMIT_DIR.knob} is {folder}, but must be a full path")
    text = dropins.compose(
        "submit",
        *dropins.with_options(options, {setting.knob: setting.default for setting in _OPTIONS}),
        f"OwnerFactorSubmitPrograms = {dropins.argument_path(account.programs_dir())}",
        f"OwnerFactorLearnScript = {dropins.argument_path(dropins.shipped('learn.sh'))}",
        dropins.shipped("submit.conf").read_text(),
        "## Giving each new job its length and the gate",
        rules.TRANSFORM,
        dropins.shipped("outcomes.conf").read_text(),
    )
    return Plan(text, partial(_install, text, folder), options=options, verify=_verify)


def _install(text: str, folder: Path) -> Steps:
    role.dropin_path(SUBMIT_FILE)
    account.check_programs(account.programs_dir())
    yield from _make_folder(folder)
    yield from role.install_dropin(SUBMIT_FILE, text)


def _make_folder(folder: Path) -> Iterator[Change]:
    def make() -> str:
        account.make_condors(folder, 0o700)
        if account.complaint_as_condor("test", "-w", folder):
            raise OwnerFactorError(
                f"the user {account.USER} cannot write to {folder}; a directory above it may be "
                "closed"
            )
        return f"What is learned about jobs is kept in {folder}."

    if any(not is_our_file(path) and path.name != "lost+found" for path in _entries(folder)):
        raise OwnerFactorError(
            f"{folder} holds other files. Name a new directory, such as {folder / 'ownerfactor'}"
        )
    if not account.is_condors(folder, 0o700) or account.complaint_as_condor("test", "-w", folder):
        yield Change(f"give {folder} to the user {account.USER}", make)


def _verify() -> None:
    for knob in lists_without_us(read_knobs("SCHEDD")):
        raise OwnerFactorError(
            f"{knob} is set anew without ownerfactor, at {read_origins('SCHEDD').get(knob)}: move "
            f"that line to a file that is read before {SUBMIT_FILE}"
        )


def _remove() -> Steps:
    folder = Path(SUBMIT_DIR.read(read_knobs("SCHEDD")))
    if removal := list(role.remove_dropin(SUBMIT_FILE)):
        yield from removal
        yield Change("lift the gate from the jobs in the queue", _lift_gate)
    if any(map(is_our_file, _entries(folder))):
        yield Change(f"remove what was learned from {folder}", partial(_forget, folder))


def _lift_gate() -> str:
    try:
        # Root shows the pool's token, and the schedd lets that identity edit no job.
        fault = schedd.has_gated_jobs() and account.complaint_as_condor(*schedd.LIFT_GATE)
    except ProgramError as error:
        fault = str(error)
    if fault:
        return f"The gate on jobs in the queue lapses by itself within two days. {fault}"
    return "The gate holds no job back now."


def _forget(folder: Path) -> str:
    for path in filter(is_our_file, _entries(folder)):
        path.unlink(missing_ok=True)
    with suppress(OSError):  # It may be a mount point.
        folder.rmdir()
    return f"Removed what was learned from {folder}."


def _entries(folder: Path) -> list[Path]:
    return list(folder.iterdir()) if folder.is_dir() else []


SUBMIT = Role("submit", "takes users' jobs", _plan, _remove, _OPTIONS, _OPTIONS)
