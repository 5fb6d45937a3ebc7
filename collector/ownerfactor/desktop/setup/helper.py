"""The helper that starts in each desktop session, and the directory of its socket."""

import os
import pwd
import shutil
from collections.abc import Iterator
from contextlib import suppress
from ctypes.util import find_library
from functools import partial
from pathlib import Path

from ownerfactor.admin.account import is_condors, make_condors
from ownerfactor.admin.dropins import argument_path, shipped
from ownerfactor.admin.role import Change, Steps, write
from ownerfactor.base.errors import ProgramError
from ownerfactor.base.programs import run_program
from ownerfactor.desktop.machine import Machine
from ownerfactor.desktop.session.protocol import SOCKET_DIR
from ownerfactor.desktop.sources.logind import user_sessions
from ownerfactor.desktop.sources.process_tree import processes_called, real_uid
from ownerfactor.desktop.sources.screens import open_screens

HELPER = "ownerfactor-session"
AUTOSTART = Path(f"/etc/xdg/autostart/{HELPER}.desktop")
_SWAY = Path(f"/etc/sway/config.d/{HELPER}.conf")  # sway runs no autostart entries
_UNTIL_THE_NEXT_LOGIN = "A desktop is open, and its time is unknown until its user logs in again."


def install(programs: Path) -> Iterator[Change]:
    def make_socket_dir() -> str:
        make_condors(Path(SOCKET_DIR), 0o755)
        return f"The sampler listens in {SOCKET_DIR}."

    if not is_condors(Path(SOCKET_DIR), 0o755):
        yield Change(f"make {SOCKET_DIR}", make_socket_dir)
    yield from write_desktop_entry(AUTOSTART, programs / HELPER)
    program = argument_path(programs / HELPER)
    yield from write(_SWAY, f"# Written by `ownerfactor setup execute`.\nexec '{program}'\n")


def write_desktop_entry(path: Path, program: Path) -> Iterator[Change]:
    """Write the menu or autostart entry of that name, so that it runs `program`."""
    escaped = argument_path(program).replace("%", "%%").replace("`", "\\\\`")
    return write(path, shipped(f"desktop/setup/{path.name}").read_text().format(program=escaped))


def start_helpers(programs: Path) -> Steps:
    """Start a helper in each desktop that is open already and has none."""
    if any(Path("/usr/share/xsessions").glob("*")) and not find_library("Xss"):
        yield f"On X11 desktops {HELPER} needs libXss, which is missing: install libxss1."
    for uid in _users_without_helper(Machine()):
        if manager := _manager_that_knows_the_display(uid):
            start = partial(_start, manager, programs / HELPER)
            yield Change(f"start {HELPER} in a desktop that is open", start)
        else:
            yield _UNTIL_THE_NEXT_LOGIN


def remove() -> Iterator[Change]:
    """Stop the helper from starting. Running ones end when they miss the socket's directory."""

    def make() -> str:
        for path in (AUTOSTART, _SWAY):
            path.unlink(missing_ok=True)
            with suppress(OSError):
                os.removedirs(path.parent)
        shutil.rmtree(SOCKET_DIR, ignore_errors=True)
        return f"Removed {HELPER} from the desktops."

    if any(path.exists() for path in (AUTOSTART, _SWAY, Path(SOCKET_DIR))):
        yield Change(f"remove {HELPER} from the desktops", make)


def _users_without_helper(machine: Machine) -> set[int]:
    users = {screen.uid for screen in open_screens(machine, user_sessions(machine))}
    helpers = processes_called(machine.proc, HELPER)
    return users - {real_uid(machine.proc, helper.pid) for helper in helpers}


def _manager_that_knows_the_display(uid: int) -> tuple[str, ...]:
    """Options that reach the user's systemd. Most desktops tell it about their display."""
    with suppress(ProgramError, KeyError):
        manager = "--user", f"--machine={pwd.getpwuid(uid).pw_name}@.host"
        if "DISPLAY=" in run_program("systemctl", *manager, "show-environment"):
            return manager
    return ()


def _start(manager: tuple[str, ...], program: Path) -> str:
    with suppress(ProgramError):
        run_program("systemd-run", *manager, "--collect", str(program))
        return f"Started {HELPER}, which tells the sampler the idle time, in an open desktop."
    return _UNTIL_THE_NEXT_LOGIN
