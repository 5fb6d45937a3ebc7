"""The desktops that are open on this machine, and the people who use its own screen."""

import os
import pwd
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ownerfactor.base.errors import ProgramError
from ownerfactor.base.programs import run_program
from ownerfactor.desktop.machine import Machine
from ownerfactor.desktop.sources.logind import Session, is_person, uid_of, user_sessions
from ownerfactor.desktop.sources.process_tree import read_process

_GRAPHICAL = ("x11", "wayland", "mir")
_DISPLAY_SOCKET = re.compile(r" (/tmp/\.X11-unix/X\d+|/run/user/\d+/wayland-\d+)$", re.MULTILINE)

_SCREEN_LOGIN = re.compile(r"^(\S+) +(?:tty\d|:\d|seat\d|console|\S+ +:\d)", re.MULTILINE)
# Login screens appear in the records under names that need not be accounts.
_LOGIN_SCREEN = re.compile(r"LOGIN|\(unknown\)|gdm-greeter.*")


class Screen(NamedTuple):
    uid: int
    is_x11: bool
    in_front: bool
    began: float  # seconds awake since the boot
    session: Session | None  # if logind knows it as a desktop


def open_screens(machine: Machine, sessions: list[Session] | None) -> list[Screen]:
    logins = [session for session in sessions or () if session.is_open]
    screens = [
        Screen(login.uid, login.kind == "x11", login.in_front, login.began, login)
        for login in logins
        if login.kind in _GRAPHICAL
    ]
    # Started from a text login or by a VNC server, a desktop shows only as its display's socket.
    consoles = [login for login in logins if login.has_seat and login.kind not in _GRAPHICAL]
    known = {screen.uid for screen in screens}
    unexplained = set(filter(is_person, _x_owners(machine))) - known
    if sessions is None or consoles or unexplained:
        found = _other_screens(machine, consoles, has_logind=sessions is not None)
        screens += [screen for uid, screen in found.items() if uid not in known]
    return screens


def _x_owners(machine: Machine) -> set[int]:
    folder = f"{machine.root}/tmp/.X11-unix"
    with suppress(OSError):  # The folder may be listable and still closed to us.
        sockets = {Path(folder, name) for name in os.listdir(folder) if name.startswith("X")}
        return {status.st_uid for _, status in _statuses(sockets)}
    return set()


def _other_screens(
    machine: Machine, consoles: list[Session], has_logind: bool
) -> dict[int, Screen]:
    """Each user's desktop that logind does not list. With Xwayland, it is the Wayland one."""
    now, screens = machine.now(), {}
    for path, status in _statuses(_listening_displays(machine)):
        uid, is_x11 = status.st_uid, path.name.startswith("X")
        logins = [login for login in consoles if login.uid == uid]
        # With logind, a display of root's or gdm's is the login screen.
        may_be_watched = _is_shown(machine, path) if is_x11 else not has_logind
        if logins or (may_be_watched and (is_person(uid) or not has_logind)):
            in_front = any(login.in_front for login in logins) or not logins
            began = now.awake - (now.wall - status.st_mtime)
            if not is_x11 or uid not in screens:
                screens[uid] = Screen(uid, is_x11, in_front, began, None)
    return screens


def _listening_displays(machine: Machine) -> set[Path]:
    """The displays' sockets that a server listens on. The file alone can outlast its server."""
    with suppress(FileNotFoundError):
        sockets = (machine.proc / "net/unix").read_text(errors="replace")
        return {machine.root / path.lstrip("/") for path in _DISPLAY_SOCKET.findall(sockets)}
    return set()


def _is_shown(machine: Machine, x_socket: Path) -> bool:
    """Whether a person may be looking at that X display. Jobs and test suites draw on Xvfb."""
    with suppress(OSError, ValueError):
        lock = x_socket.parents[1] / f".{x_socket.name}-lock"
        # Anyone can put a pipe or a huge file there.
        with open(os.open(lock, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as file:
            server = read_process(machine.proc, int(file.read(16) or b""))
        return not server or server.name != "Xvfb"
    return True


def _statuses(paths: set[Path]) -> Iterator[tuple[Path, os.stat_result]]:
    for path in paths:
        # A user's runtime directory is closed to us, and stands for the socket in it.
        with suppress(FileNotFoundError):
            yield path, (path.parent if path.name.startswith("wayland") else path).lstat()


def at_the_screen(machine: Machine, sessions: list[Session] | None) -> dict[int, bool]:
    """By the id of each user who is logged in there now, whether their session is in front."""
    if sessions is None:
        return {screen.uid: True for screen in open_screens(machine, None)}
    local = [s for s in sessions if s.has_seat and s.is_open and not s.is_remote]
    return {s.uid: s.in_front for s in sorted(local, key=lambda session: session.in_front)}


def ever_at_the_screen(machine: Machine) -> set[str]:
    """The names of all who have logged in at the screen, even if their account has gone since."""
    names = {name for text in _login_records() for name in _SCREEN_LOGIN.findall(text)}
    for uid in at_the_screen(machine, user_sessions(machine)):
        with suppress(KeyError):
            names.add(pwd.getpwuid(uid).pw_name)
    uids = {name: uid_of(name) for name in names if not _LOGIN_SCREEN.fullmatch(name)}
    return {name for name, uid in uids.items() if uid is None or is_person(uid)}


def _login_records() -> list[str]:
    """The output of each login record that this distribution has."""
    rotated = (("last", "-w", "-f", str(path)) for path in Path("/var/log").glob("wtmp[.-]*"))
    texts = []
    for command in (("last", "-w"), ("wtmpdb", "last", "-w"), *rotated):
        with suppress(ProgramError):
            texts.append(run_program(*command, timeout=60))
    return texts
