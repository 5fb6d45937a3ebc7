"""What every role of `setup` is, and the steps that roles share."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ownerfactor.admin import dropins
from ownerfactor.base.errors import OwnerFactorError, ProgramError
from ownerfactor.base.files import write_atomically
from ownerfactor.base.programs import run_program
from ownerfactor.base.settings import Setting
from ownerfactor.condor.knobs import read_knobs, read_origins


class Change(NamedTuple):
    """Something that is not yet as it should be."""

    what: str  # ends the sentence "Setup would ..."
    make: Callable[[], str]  # returns what was done, in sentences


# Steps only look. The caller makes each change before it takes the next step, or with --check
# makes none. A text is a note for the admin.
Steps = Iterator[Change | str]


class Changes(NamedTuple):
    """What the command line says about a role's options."""

    given: Mapping[str, str | None]  # by knob; None forgets one that was given earlier
    exact: bool = False  # forget all that were given earlier


class Plan(NamedTuple):
    """What a role will do. By now everything has been checked, and nothing written."""

    text: str  # of the drop-in
    install: Callable[[], Steps]
    warnings: Sequence[str] = ()
    options: Mapping[str, str] = {}
    verify: Callable[[], None] = lambda: None  # raises if what is installed is not in force


class Role(NamedTuple):
    """One way to set a machine up, such as `execute` or `submit`."""

    name: str
    meaning: str  # ends the sentence "This machine ..."
    plan: Callable[[Changes], Plan]
    remove: Callable[[], Steps]
    settings: tuple[Setting[Any], ...]
    options: tuple[Setting[Any], ...] = ()  # those of them that the command line can set


def need_root() -> None:
    if os.geteuid() != 0:
        raise OwnerFactorError("setup needs root; --print shows the configuration without it")


def dropin_path(name: str) -> Path:
    directory = dropins.config_dir(read_knobs())
    need_root()
    return directory / name


def settle(
    changes: Changes, name: str, subsystem: str = "STARTD"
) -> tuple[dict[str, str], dict[str, str]]:
    """The options that the drop-in `name` is to hold, and those with the site's knobs on top."""
    current = read_knobs(subsystem)
    origins = dropins.set_by_site(read_origins(subsystem), name)
    site = {knob: current[knob] for knob in origins if current.get(knob)}
    for knob, value in changes.given.items():
        if knob in site and value != site[knob]:
            raise OwnerFactorError(
                f"{knob} is {site[knob]!r} at {origins[knob]}, which wins over an option of "
                "setup; change it there"
            )
    earlier = {} if changes.exact else _earlier_options(current, name)
    options = {knob: value for knob, value in {**earlier, **changes.given}.items() if value}
    return options, options | site


def _earlier_options(knobs: Mapping[str, str], name: str) -> dict[str, str]:
    if not knobs.get("LOCAL_CONFIG_DIR"):
        return {}
    path = dropins.config_dir(knobs) / name
    return dropins.options_in(path.read_text("utf-8")) if path.exists() else {}


def write(path: Path, text: str) -> Iterator[Change]:
    def make() -> str:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, text.encode())
        return f"Wrote {path}."

    if not (path.is_file() and path.read_bytes() == text.encode()):
        yield Change(f"write {path}", make)


def delete(path: Path) -> Iterator[Change]:
    def make() -> str:
        path.unlink()
        return f"Removed {path}."

    if path.exists():
        yield Change(f"remove {path}", make)


def install_dropin(name: str, text: str) -> Steps:
    for change in write(dropin_path(name), text):
        yield from (change, RECONFIGURE)


def remove_dropin(name: str) -> Steps:
    for change in delete(dropin_path(name)):
        yield from (change, RECONFIGURE)


def reconfigure() -> str:
    try:
        run_program("condor_reconfig", timeout=30)
    except ProgramError as error:
        if "Can't find address" in str(error):
            return "HTCondor is not running; this takes effect when it starts."
        return f"This takes effect when HTCondor is next started or reconfigured. {error}"
    return "HTCondor has reread its configuration."


RECONFIGURE = Change("have HTCondor reread its configuration", reconfigure)
