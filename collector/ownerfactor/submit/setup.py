"""`setup submit`: learn how long jobs run, and tell the machines."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from ownerfactor.admin import account, dropins, role
from ownerfactor.admin.role import Change, Changes, Plan, Role, Steps
from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.words import capital
from ownerfactor.condor.knobs import items_of, read_knobs, read_origins
from ownerfactor.model.gate import GATE_CHANCE
from ownerfactor.submit import transform, trial
from ownerfactor.submit.learn import is_our_file
from ownerfactor.submit.memory import SUBMIT_DIR

# Read last, since it adds to the site's lists.
SUBMIT_FILE = "zz-ownerfactor-submit.conf"
_OPTIONS = (GATE_CHANCE, SUBMIT_DIR)
_OUR_ENTRIES = {"JOB_TRANSFORM_NAMES": "ownerfactor", "DAEMON_LIST": "OWNER_LENGTHS"}


def lists_without_us(knobs: Mapping[str, str]) -> list[str]:
    """The list knobs that the site sets anew, and so drops our entry from."""
    return [knob for knob, ours in _OUR_ENTRIES.items() if ours not in items_of(knobs, knob)]


def _plan(changes: Changes) -> Plan:
    options, knobs = role.settle(changes, SUBMIT_FILE, "SCHEDD")
    GATE_CHANCE.read(knobs)
    folder = dropins.directory_in(knobs, SUBMIT_DIR)
    text = dropins.compose(
        "submit",
        *dropins.with_options(options, {setting.knob: setting.default for setting in _OPTIONS}),
        f"OwnerFactorSubmitPrograms = {dropins.argument_path(account.programs_dir())}",
        f"OwnerFactorLearnScript = {dropins.argument_path(dropins.shipped('submit/learn.sh'))}",
        dropins.shipped("submit/submit.conf").read_text(),
        transform.CONFIG,
        trial.CONFIG,
        dropins.shipped("submit/outcomes.conf").read_text(),
    )
    return Plan(text, partial(_install, text, folder), options=options, verify=_verify)


def _install(text: str, folder: Path) -> Steps:
    role.dropin_path(SUBMIT_FILE)
    account.check_programs(account.programs_dir())
    yield from _make_folder(folder)
    if changes := list(role.install_dropin(SUBMIT_FILE, text)):
        yield from changes
        yield Change("try a submission", _prove)


def _prove() -> str:
    tried = trial.try_submission()
    if tried.works is False:
        role.dropin_path(SUBMIT_FILE).unlink()
        role.reconfigure()
        raise OwnerFactorError(f"{tried.detail}. So {SUBMIT_FILE} was removed again")
    later = "" if tried.works else "; `ownerfactor doctor` tries again"
    return f"{capital(tried.detail)}{later}."


def _make_folder(folder: Path) -> Iterator[Change]:
    def make() -> str:
        account.make_condors(folder, 0o700)
        if account.failure_as_condor("test", "-w", folder):
            raise OwnerFactorError(
                f"the user {account.USER} cannot write to {folder}; a directory above it may be "
                "closed"
            )
        return f"What is learned about jobs is kept in {folder}."

    if any(not is_our_file(path) and path.name != "lost+found" for path in _entries(folder)):
        raise OwnerFactorError(
            f"{folder} holds other files. Name a new directory, such as {folder / 'ownerfactor'}"
        )
    if not account.is_condors(folder, 0o700) or account.failure_as_condor("test", "-w", folder):
        yield Change(f"give {folder} to the user {account.USER}", make)


def _verify() -> None:
    for knob in lists_without_us(read_knobs("SCHEDD")):
        raise OwnerFactorError(
            f"{knob} is set anew without ownerfactor, at {read_origins('SCHEDD').get(knob)}: move "
            f"that line to a file that is read before {SUBMIT_FILE}"
        )


def _remove() -> Steps:
    folder = Path(SUBMIT_DIR.read(read_knobs("SCHEDD")))
    yield from role.remove_dropin(SUBMIT_FILE)
    entries = _entries(folder)
    is_removable = folder.is_dir() and not (folder.is_mount() or folder.is_symlink())
    if any(map(is_our_file, entries)) or (is_removable and not entries):
        yield Change(f"remove what was learned from {folder}", partial(_forget, folder))


def _forget(folder: Path) -> str:
    for path in filter(is_our_file, _entries(folder)):
        path.unlink(missing_ok=True)
    with suppress(OSError):  # It may be a mount point.
        folder.rmdir()
    return f"Removed what was learned from {folder}."


def _entries(folder: Path) -> list[Path]:
    return list(folder.iterdir()) if folder.is_dir() else []


SUBMIT = Role("submit", "takes users' jobs", _plan, _remove, _OPTIONS, _OPTIONS)
