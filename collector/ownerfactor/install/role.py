"""What every role of `setup` is, and the steps that roles share."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ownerfactor.condor.knobs import read_knobs
from ownerfactor.errors import OwnerFactorError, ProgramError
from ownerfactor.files import write_atomically
from ownerfactor.install import dropins
from ownerfactor.programs import run_program
from ownerfactor.settings import Setting

Steps = Iterator[str]  # does the work, and yields what was done
Changes = Mapping[str, str | None]  # options by knob; None forgets one that was given earlier


class Plan(NamedTuple):
    """Everything has been checked, and nothing written."""

    text: str  # of the drop-in
    install: Callable[[], Steps]
    warnings: Sequence[str] = ()


class Role(NamedTuple):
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


def write(path: Path, text: str) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, text.encode())
    return f"Wrote {path}."


def install_dropin(name: str, text: str) -> Steps:
    yield write(dropin_path(name), text)
    yield reconfigure()


def remove_dropin(name: str) -> Steps:
    path = dropin_path(name)
    if not path.exists():
        yield f"There is no {path}."
        return
    path.unlink()
    yield f"Removed {path}."
    yield reconfigure()


def reconfigure() -> str:
    try:
        run_program("condor_reconfig", timeout=30)
    except ProgramError as error:
        if "Can't find address" in str(error):
            return "HTCondor is not running; this takes effect when it starts."
        return f"This takes effect when HTCondor is next started or reconfigured. {error}"
    return "HTCondor has reread its configuration."
