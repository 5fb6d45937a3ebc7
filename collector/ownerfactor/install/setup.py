"""Setting a machine up, and undoing that. Everything is checked before a drop-in is written."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ownerfactor import policies, settings
from ownerfactor.condor.knobs import read_knobs
from ownerfactor.condor.origins import read_origins
from ownerfactor.errors import OwnerFactorError, ProgramError
from ownerfactor.files import write_atomically
from ownerfactor.install import account, dropins, service
from ownerfactor.install.overrides import overridden
from ownerfactor.programs import run_program
from ownerfactor.sources.busy_file import BUSY_FILE


class ExecutePlan(NamedTuple):
    text: str
    options: dict[str, str]
    knobs: dict[str, str]  # as they will be once the text is installed


class ManagerPlan(NamedTuple):
    text: str
    warnings: list[str]


def plan_execute(changes: Mapping[str, str | None]) -> ExecutePlan:
    """`changes` are options by knob. None forgets one that was given earlier."""
    current = read_knobs()
    origins = read_origins()
    site = {
        knob: at
        for knob, at in dropins.set_by_site(origins, dropins.EXECUTE_FILE).items()
        if current.get(knob)
    }
    for knob, value in changes.items():
        if knob in site and value != current[knob]:
            raise OwnerFactorError(
                f"{knob} is {current[knob]!r} at {site[knob]}, which wins over an option of "
                "setup; change it there"
            )
    options = {k: value for k, value in {**_earlier_options(current), **changes}.items() if value}
    knobs = options | {knob: current[knob] for knob in site}
    policies.check_knobs(knobs)
    state_dir = Path(settings.STATE_DIR.read(knobs))
    if not Path(dropins.argument_path(state_dir)).is_absolute():
        raise OwnerFactorError(f"{settings.STATE_DIR.knob} is {state_dir}, but must be a full path")
    text = dropins.execute_text(options, account.programs_dir(), not service.has_systemd())
    return ExecutePlan(text, options, knobs)


def install_execute(plan: ExecutePlan) -> Iterator[str]:
    """Yields what was done. Raises at the end if the site's later files undo some of it."""
    path = _dropin_path(dropins.EXECUTE_FILE)
    programs = account.programs_dir()
    account.check_programs(programs)
    unit = service.unit_text(programs, plan.knobs) if service.has_systemd() else None
    state_dir = Path(settings.STATE_DIR.read(plan.knobs))
    account.make_state_dir(state_dir)
    yield f"The history is kept in {state_dir}."
    before = read_knobs()
    earlier = Path(settings.STATE_DIR.read(before))
    if earlier.is_dir() and not earlier.samefile(state_dir):
        yield f"The one in {earlier} was not moved; `ownerfactor backup` and `restore` can do that."
    yield _write(path, plan.text)
    yield from (f"  {knob} = {value}" for knob, value in sorted(plan.options.items()))
    if unit:
        service.install(unit)
        yield f"The sampler runs as the systemd service {service.UNIT}."
    else:
        yield "There is no systemd here, so the sampler runs under condor_master."
    yield _reconfigure()
    if not unit and dropins.MASTER_DAEMON in before:
        _restart_under_master()
    busy_file = BUSY_FILE.read(plan.knobs)
    if busy_file and account.complaint_as_condor("test", "-r", busy_file):
        yield f"No job will start until the user {account.USER} can read {busy_file}."
    if losses := overridden(read_knobs(), read_origins()):
        raise OwnerFactorError("part of the setup is not in force:\n  " + "\n  ".join(losses))


def remove_execute() -> Iterator[str]:
    _need_root()
    knobs = read_knobs()
    if service.remove():
        yield f"Stopped and removed {service.UNIT}."
    if knobs:
        yield from _remove(dropins.EXECUTE_FILE)
    if (state_dir := Path(settings.STATE_DIR.read(knobs))).is_dir():
        yield f"The history stays in {state_dir}."


def plan_manager() -> ManagerPlan:
    knobs = read_knobs("NEGOTIATOR")
    site = dropins.set_by_site(read_origins("NEGOTIATOR"), dropins.MANAGER_FILE)
    before, after, depth_first = dropins.NEGOTIATOR_KNOBS
    advice = {
        before: "If it tells free slots apart, as by Cpus or Memory, it outweighs ownerfactor. "
        "Take such terms out",
        after: f"Jobs with no Rank of their own ignore ownerfactor unless it includes "
        f"($({policies.RANK.knob})). Add that",
        depth_first: "Unless it is true, jobs spread out before the best machine is full. Set it",
    }
    settled = {
        after: "ownerfactor" in knobs.get(after, "").lower(),
        depth_first: knobs.get(depth_first, "").lower() == "true",
    }
    warnings = [
        f"{knob} is set at {site[knob]}, and was left as it is. {advice[knob]}, or delete the "
        "line and run this again."
        for knob in advice
        if knob in site and not settled.get(knob)
    ]
    return ManagerPlan(dropins.manager_text(site), warnings)


def install_manager(plan: ManagerPlan) -> Iterator[str]:
    yield _write(_dropin_path(dropins.MANAGER_FILE), plan.text)
    yield _reconfigure()


def remove_manager() -> Iterator[str]:
    yield from _remove(dropins.MANAGER_FILE)


def _earlier_options(knobs: Mapping[str, str]) -> dict[str, str]:
    if not knobs.get("LOCAL_CONFIG_DIR"):
        return {}
    path = dropins.config_dir(knobs) / dropins.EXECUTE_FILE
    return dropins.options_in(path.read_text("utf-8")) if path.exists() else {}


def _need_root() -> None:
    if os.geteuid() != 0:
        raise OwnerFactorError("setup needs root; --print shows the configuration without it")


def _dropin_path(name: str) -> Path:
    directory = dropins.config_dir(read_knobs())
    _need_root()
    return directory / name


def _write(path: Path, text: str) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, text.encode())
    return f"Wrote {path}."


def _remove(name: str) -> Iterator[str]:
    path = _dropin_path(name)
    if not path.exists():
        yield f"There is no {path}."
        return
    path.unlink()
    yield f"Removed {path}."
    yield _reconfigure()


def _reconfigure() -> str:
    try:
        run_program("condor_reconfig", timeout=30)
    except ProgramError as error:
        if "Can't find address" in str(error):
            return "HTCondor is not running; this takes effect when it starts."
        return f"This takes effect when HTCondor is next started or reconfigured. {error}"
    return "HTCondor has reread its configuration."


def _restart_under_master() -> None:
    """Only a new sampler takes up a new state directory, or an upgrade."""
    for tool in ("condor_off", "condor_on"):
        with suppress(ProgramError):  # The reconfig has already said why.
            run_program(tool, "-daemon", dropins.MASTER_DAEMON, timeout=30)
