"""`setup execute`: start the sampler, and have the startd advertise what it records."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from ownerfactor import policies, settings, sources
from ownerfactor.condor.knobs import read_knobs
from ownerfactor.errors import OwnerFactorError, ProgramError
from ownerfactor.install import (
    account,
    desktop,
    dropins,
    execute_dropin,
    overrides,
    owners,
    push,
    role,
    running,
    service,
)
from ownerfactor.install.role import Change, Changes, Plan, Role, Steps
from ownerfactor.programs import run_program
from ownerfactor.sources.busy_file import BUSY_FILE

_SETTINGS = tuple(dict.fromkeys(settings.ALL + sources.SETTINGS + execute_dropin.OPTIONS))


def check_knobs(knobs: Mapping[str, str]) -> None:
    """Raise BadSetting for a value, or a combination, that would not do what it says."""
    for setting in _SETTINGS:
        setting.read(knobs)
    sources.check(knobs)
    for policy in policies.POLICIES:
        if policy.is_on(knobs):
            policy.check(knobs)


def _plan(changes: Changes) -> Plan:
    changes, names = owners.split(changes)
    settled = role.settle(changes, dropins.EXECUTE_FILE)
    options, knobs = (owners.implied_options(names) | values for values in settled)
    check_knobs(knobs)
    state_dir = Path(settings.STATE_DIR.read(knobs))
    if not Path(dropins.argument_path(state_dir)).is_absolute():
        raise OwnerFactorError(f"{settings.STATE_DIR.knob} is {state_dir}, but must be a full path")
    text = execute_dropin.text(options)
    return Plan(text, partial(_install, text, knobs, names), options=options, verify=_verify)


def _install(text: str, knobs: Mapping[str, str], names: owners.Names) -> Steps:
    """`knobs` are as they will be."""
    path = role.dropin_path(dropins.EXECUTE_FILE)
    programs = account.programs_dir()
    account.check_programs(programs)
    unit = service.unit_text(programs, knobs) if service.has_systemd() else ""
    before = read_knobs()
    state_dir, earlier = (Path(settings.STATE_DIR.read(at)) for at in (knobs, before))
    is_new = not any(state_dir.glob("history.v*"))
    files = [
        *account.own_state_dir(state_dir),
        *role.write(path, text),
        *desktop.install(programs),
        *owners.install(names, programs, knobs),
        *(service.write_unit(unit) if unit else ()),
    ]
    yield from files
    if earlier.is_dir() and earlier.resolve() != state_dir.resolve():
        yield (
            f"The history in {earlier} was not moved; `ownerfactor backup` and `restore` can do "
            "that."
        )
    digest = running.digest(text, unit, [knobs.get(setting.knob) for setting in _SETTINGS])
    if files or digest != running.last_digest() or (unit and not service.is_running()):
        yield role.RECONFIGURE
        start = service.start if unit else partial(_start_under_master, before)
        yield Change("start the sampler anew", partial(_start, start, digest, is_new))
    yield from desktop.start_helpers(programs)
    yield from owners.notes()
    busy_file = BUSY_FILE.read(knobs)
    if busy_file and account.complaint_as_condor("test", "-r", busy_file):
        yield f"No job will start until the user {account.USER} can read {busy_file}."


def _start(start_sampler: Callable[[], str], digest: str, is_new: bool) -> str:
    said = [start_sampler()]
    if push.needs_grant(read_knobs()):
        said.append(f"So that the collector hears of the owner at once, it grants:\n  {push.GRANT}")
    if is_new and not any(owners.notes()):
        said.append(
            "This machine's logs may already hold weeks of history: "
            "`ownerfactor import --from-system --dry-run` shows what they give."
        )
    running.remember(digest)
    return "\n".join(said)


def _start_under_master(knobs_before: Mapping[str, str]) -> str:
    """The reconfig starts the first sampler. Only a new one takes up an upgrade."""
    for tool in ("condor_off", "condor_on") if dropins.MASTER_DAEMON in knobs_before else ():
        with suppress(ProgramError):  # The reconfig has already said why.
            run_program(tool, "-daemon", dropins.MASTER_DAEMON, timeout=30)
    return "There is no systemd here, so the sampler runs under condor_master."


def _verify() -> None:
    if losses := overrides.overrides():
        lines = "".join(f"\n  {loss}: {overrides.FIX}" for loss in losses)
        raise OwnerFactorError(f"part of the setup is not in force:{lines}")


def _remove() -> Steps:
    role.need_root()
    knobs = read_knobs()
    yield from service.remove()
    if knobs:
        yield from role.remove_dropin(dropins.EXECUTE_FILE)
    yield from desktop.remove()
    yield from owners.remove()
    if (state_dir := Path(settings.STATE_DIR.read(knobs))).is_dir():
        yield f"The history stays in {state_dir}."


EXECUTE = Role("execute", "runs jobs", _plan, _remove, _SETTINGS, execute_dropin.OPTIONS)
