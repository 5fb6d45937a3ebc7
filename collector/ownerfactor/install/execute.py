"""`setup execute`: start the sampler, and have the startd advertise what it records."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ownerfactor import policies, settings, sources
from ownerfactor.condor.knobs import read_knobs
from ownerfactor.condor.origins import read_origins
from ownerfactor.errors import OwnerFactorError, ProgramError
from ownerfactor.install import account, desktop, dropins, overrides, push, role, service
from ownerfactor.install.role import Changes, Plan, Role, Steps
from ownerfactor.programs import run_program
from ownerfactor.settings import Setting
from ownerfactor.sources.busy_file import BUSY_FILE

_OPTIONS: tuple[Setting[Any], ...] = (settings.STATE_DIR, settings.INTERVAL, *policies.SETTINGS)
_SETTINGS = tuple(dict.fromkeys(settings.ALL + sources.SETTINGS + policies.SETTINGS))


def check_knobs(knobs: Mapping[str, str]) -> None:
    """Raise BadSetting for a value, or a combination, that would not do what it says."""
    for setting in _SETTINGS:
        setting.read(knobs)
    sources.check(knobs)
    for policy in policies.POLICIES:
        if policy.is_on(knobs):
            policy.check(knobs)


def _plan(changes: Changes) -> Plan:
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
    check_knobs(knobs)
    state_dir = Path(settings.STATE_DIR.read(knobs))
    if not Path(dropins.argument_path(state_dir)).is_absolute():
        raise OwnerFactorError(f"{settings.STATE_DIR.knob} is {state_dir}, but must be a full path")
    text = _text(options)
    return Plan(text, partial(_install, text, options, knobs))


def _text(options: Mapping[str, str]) -> str:
    defaults = {s.knob: s.default for s in _OPTIONS if s.default}
    defaults[settings.CRON_PERIOD.knob] = settings.CRON_PERIOD.default
    return dropins.compose(
        "execute",
        *dropins.with_options(options, defaults),
        f"OwnerFactorPrograms = {dropins.argument_path(account.programs_dir())}\n"
        f"OwnerFactorLiveScript = {dropins.argument_path(dropins.shipped('live.sh'))}",
        *dropins.base_texts(under_master=not service.has_systemd()),
        push.push_text(),
        "## Policies, each off until its knob is set",
        *(policy.text() for policy in policies.POLICIES),
    )


def _install(text: str, options: Mapping[str, str], knobs: Mapping[str, str]) -> Steps:
    """`knobs` are as they will be. Raises at the end if the site's later files undo some of it."""
    path = role.dropin_path(dropins.EXECUTE_FILE)
    programs = account.programs_dir()
    account.check_programs(programs)
    unit = service.unit_text(programs, knobs) if service.has_systemd() else None
    state_dir = Path(settings.STATE_DIR.read(knobs))
    account.make_state_dir(state_dir)
    yield f"The history is kept in {state_dir}."
    before = read_knobs()
    earlier = Path(settings.STATE_DIR.read(before))
    if earlier.is_dir() and not earlier.samefile(state_dir):
        yield f"The one in {earlier} was not moved; `ownerfactor backup` and `restore` can do that."
    yield role.write(path, text)
    yield from (f"  {knob} = {value}" for knob, value in sorted(options.items()))
    if push.needs_grant(read_knobs()):
        yield f"So that the collector hears of the owner at once, it grants:\n  {push.GRANT}"
    yield from desktop.install(programs)
    if unit:
        service.install(unit)
        yield f"The sampler runs as the systemd service {service.UNIT}."
    else:
        yield "There is no systemd here, so the sampler runs under condor_master."
    yield role.reconfigure()
    if not unit and dropins.MASTER_DAEMON in before:
        _restart_under_master()
    busy_file = BUSY_FILE.read(knobs)
    if busy_file and account.complaint_as_condor("test", "-r", busy_file):
        yield f"No job will start until the user {account.USER} can read {busy_file}."
    if losses := overrides.overrides():
        lines = "".join(f"\n  {loss}: {overrides.FIX}" for loss in losses)
        raise OwnerFactorError(f"part of the setup is not in force:{lines}")


def _remove() -> Steps:
    role.need_root()
    knobs = read_knobs()
    if service.remove():
        yield f"Stopped and removed {service.UNIT}."
    if knobs:
        yield from role.remove_dropin(dropins.EXECUTE_FILE)
    if desktop.remove():
        yield f"Removed {desktop.HELPER} from the desktops."
    if (state_dir := Path(settings.STATE_DIR.read(knobs))).is_dir():
        yield f"The history stays in {state_dir}."


def _earlier_options(knobs: Mapping[str, str]) -> dict[str, str]:
    if not knobs.get("LOCAL_CONFIG_DIR"):
        return {}
    path = dropins.config_dir(knobs) / dropins.EXECUTE_FILE
    return dropins.options_in(path.read_text("utf-8")) if path.exists() else {}


def _restart_under_master() -> None:
    """Only a new sampler takes up a new state directory, or an upgrade."""
    for tool in ("condor_off", "condor_on"):
        with suppress(ProgramError):  # The reconfig has already said why.
            run_program(tool, "-daemon", dropins.MASTER_DAEMON, timeout=30)


EXECUTE = Role("execute", "runs jobs", _plan, _remove, _SETTINGS, _OPTIONS)
