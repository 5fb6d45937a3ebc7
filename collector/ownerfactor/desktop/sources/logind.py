"""Which accounts are people's, who is logged in, and what their desktop tells logind."""

import os
import pwd
import re
from contextlib import suppress
from typing import NamedTuple

from ownerfactor.base.files import read_system_file
from ownerfactor.base.programs import run_program
from ownerfactor.desktop.machine import Machine

_NOT_PEOPLE = (range(1000), range(60578, 65536))  # the system's; then services' own, and nobody

# su, cron and the login screen make sessions of other classes.
_LOGIN_CLASSES = ("user", "user-early", "user-light", "user-early-light")
_FIELD = re.compile(r"^(\w+)=(.*)", re.MULTILINE)


def is_person(uid: int) -> bool:
    return not any(uid in accounts for accounts in _NOT_PEOPLE)


def uid_of(name: str) -> int | None:
    try:
        return pwd.getpwnam(name).pw_uid
    except KeyError:
        return None


class Session(NamedTuple):
    name: str
    uid: int
    kind: str  # x11, wayland, tty and so on
    began: float  # seconds awake since the boot
    cgroup: str
    is_open: bool  # A session that leaves programs running stays listed after the logout.
    is_remote: bool
    has_seat: bool
    in_front: bool  # always, for one with no seat, as over xrdp


class Hints(NamedTuple):
    idle: bool
    locked: bool
    changed: float  # when the idle hint last did, in seconds awake; 0 if it never has


def user_sessions(machine: Machine) -> list[Session] | None:
    """The logins, or None without logind. Its files are read, so that no program is started."""
    # The folders are there wherever systemd is installed; only a running logind makes the seat.
    if not os.path.exists(f"{machine.logind}/seats/seat0"):
        return None
    folder, sessions = f"{machine.logind}/sessions", []
    # NAME.ref is a pipe, and reading it would hang.
    for name in filter(str.isalnum, os.listdir(folder)):
        with suppress(FileNotFoundError):
            fields = _fields(read_system_file(f"{folder}/{name}").decode(errors="replace"))
            if fields.get("CLASS") in _LOGIN_CLASSES:
                sessions.append(_session(name, fields))
    return sessions


def hints_of(session: Session) -> Hints:
    wanted = "IdleHint", "IdleSinceHintMonotonic", "LockedHint"
    options = (f"--property={name}" for name in wanted)
    hints = _fields(run_program("loginctl", "show-session", *options, session.name, timeout=3))
    idle, changed, locked = (hints.get(name) for name in wanted)
    return Hints(idle == "yes", locked == "yes", int(changed or 0) / 1e6)


def _session(name: str, fields: dict[str, str]) -> Session:
    return Session(
        name,
        uid=int(fields["UID"]),
        kind=fields.get("TYPE", ""),
        began=int(fields.get("MONOTONIC", 0)) / 1e6,
        cgroup=f"user.slice/user-{fields['UID']}.slice/session-{name}.scope",
        is_open=fields.get("STATE") != "closing",
        is_remote=fields.get("REMOTE") == "1",
        has_seat="SEAT" in fields,
        in_front=fields.get("ACTIVE") == "1",
    )


def _fields(text: str) -> dict[str, str]:
    return dict(_FIELD.findall(text))
