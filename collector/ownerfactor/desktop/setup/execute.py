"""`setup execute`: start the sampler, and have the startd advertise what it records."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from ownerfactor.admin import account, dropins, role
from ownerfactor.admin.checks import Host
from ownerfactor.admin.role import Change, Changes, Plan, Role, Steps
from ownerfactor.base import settings
from ownerfactor.base.errors import OwnerFactorError, ProgramError
from ownerfactor.base.programs import run_program
from ownerfactor.condor.knobs import read_knobs
from ownerfactor.desktop import policies, sources
from ownerfactor.desktop.setup import dropin, helper, owners, service, state_dir
from ownerfactor.desktop.sources.busy_file import BUSY_FILE

SETUP_EXECUTE = "sudo ownerfactor setup execute"

_SETTINGS = tuple(dict.fromkeys(settings.ALL + sources.SETTINGS + dropin.OPTIONS))


def has_cron(host: Host) -> bool:
    return dropin.CRON_JOB.upper() in host.listed("STARTD_CRON_JOBLIST")


def is_dedicated(host: Host) -> bool:
    """Whether it advertises a fixed score, as after `setup server`, and so needs no sampler."""
    return "OWNERFACTOR" in host.listed("STARTD_ATTRS") and not has_cron(host)


def uses_configured_state_dir(host: Host) -> bool:
    return host.state_dir == Path(settings.STATE_DIR.read(host.knobs)).absolute()


def feeds_the_startd(host: Host) -> bool:
    """Whether its state directory is the one that HTCondor's user writes and reads."""
    return host.is_execute and not is_dedicated(host) and uses_configured_state_dir(host)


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
    options, knobs = role.settle(changes, dropin.EXECUTE_FILE)
    check_knobs(knobs)
    dropins.directory_in(knobs, settings.STATE_DIR)
    text = dropin.text(options)
    return Plan(text, partial(_install, text, knobs, names), options=options, verify=_verify)


def _install(text: str, knobs: Mapping[str, str], names: owners.OwnerOption) -> Steps:
    """The steps of `setup execute`. `knobs` are as they will be afterwards."""
    path = role.dropin_path(dropin.EXECUTE_FILE)
    programs = account.programs_dir()
    account.check_programs(programs)
    unit = service.unit_text(programs, knobs) if service.has_systemd() else ""
    before = read_knobs()
    directory, earlier = (Path(settings.STATE_DIR.read(at)) for at in (knobs, before))
    old_dirs = state_dir.left_behind(directory, earlier)
    is_new = not (old_dirs or any(directory.glob("history.v*")))
    whose = owners.wanted(names)
    files = [
        *state_dir.hand_over(directory),
        *role.write(path, text),
        *helper.install(programs),
        *owners.install(whose, programs, knobs),
        *state_dir.remember([*old_dirs, directory]),
        *(service.write_unit(unit) if unit else ()),
    ]
    yield from files
    digest = service.digest(text, unit, [knobs.get(setting.knob) for setting in _SETTINGS])
    if files or digest != service.last_digest() or (unit and not service.is_running()):
        yield role.RECONFIGURE
        start = service.start if unit else partial(_start_under_master, before)
        yield Change("start the sampler anew", partial(_start, start, digest, is_new))
    yield from state_dir.move_in(old_dirs, directory)
    yield from helper.start_helpers(programs)
    if files and not whose.names:
        yield owners.NO_OWNER
    yield from owners.notes()
    busy_file = BUSY_FILE.read(knobs)
    if busy_file and account.failure_as_condor("test", "-r", busy_file):
        yield f"No job will start until the user {account.USER} can read {busy_file}."


def _start(start_sampler: Callable[[], str], digest: str, is_new: bool) -> str:
    said = [start_sampler()]
    if dropin.needs_grant(read_knobs()):
        said.append(
            f"So that the collector hears of the owner at once, it grants:\n  {dropin.GRANT}"
        )
    if is_new and not any(owners.notes()):
        said.append(
            "This machine's logs may already hold weeks of history: "
            "`ownerfactor import --from-system --dry-run` shows what they give."
        )
    service.remember(digest)
    return "\n".join(said)


def _start_under_master(knobs_before: Mapping[str, str]) -> str:
    """Restart the sampler under condor_master, if there was one. The reconfig starts the first."""
    for tool in ("condor_off", "condor_on") if dropin.MASTER_DAEMON in knobs_before else ():
        with suppress(ProgramError):  # The reconfig has already said why.
            run_program(tool, "-daemon", dropin.MASTER_DAEMON, timeout=30)
    return "There is no systemd here, so the sampler runs under condor_master."


def _verify() -> None:
    if losses := dropin.overrides():
        lines = "".join(f"\n  {loss}: {dropin.OVERRIDE_FIX}" for loss in losses)
        raise OwnerFactorError(f"part of the setup is not in force:{lines}")


def _remove() -> Steps:
    role.need_root()
    knobs = read_knobs()
    yield from service.remove()
    if knobs:
        yield from role.remove_dropin(dropin.EXECUTE_FILE)
    yield from helper.remove()
    yield from owners.remove()
    if (directory := Path(settings.STATE_DIR.read(knobs))).is_dir():
        yield f"The history stays in {directory}."


EXECUTE = Role("execute", "runs jobs", _plan, _remove, _SETTINGS, dropin.OPTIONS)
