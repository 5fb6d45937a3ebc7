"""Who is logged in, and whether their desktop calls itself idle. Nothing of it is kept."""

from contextlib import suppress
from typing import NamedTuple

from ownerfactor.machine import Machine
from ownerfactor.programs import run_program


class Session(NamedTuple):
    name: str
    uid: int
    on_screen: bool  # graphical, and in front


def user_sessions(machine: Machine) -> list[Session] | None:
    """None without logind. Read from its files, so that most samples start no program."""
    # The folders are there wherever systemd is installed; only a running logind makes the seat.
    if not (machine.logind / "seats/seat0").exists():
        return None
    sessions = []
    for path in (machine.logind / "sessions").glob("*"):
        if not path.name.isalnum():  # NAME.ref is a pipe, and reading it would hang
            continue
        with suppress(FileNotFoundError):
            lines = path.read_text(errors="replace").splitlines()
            fields = dict(line.partition("=")[::2] for line in lines)
            # su, cron and the login screen make sessions of other classes.
            if fields.get("CLASS") in ("user", "user-early") and fields.get("STATE") != "closing":
                graphical = fields.get("TYPE") in ("x11", "wayland", "mir")
                in_front = fields.get("ACTIVE") == "1"
                sessions.append(Session(path.name, int(fields["UID"]), graphical and in_front))
    return sessions


def is_in_use(session: Session) -> bool | None:
    """None if this desktop has never told logind anything: many never do."""
    wanted = "--property=IdleHint", "--property=IdleSinceHint", "--property=LockedHint"
    reply = run_program("loginctl", "show-session", *wanted, session.name, timeout=3)
    hints = dict(line.partition("=")[::2] for line in reply.splitlines())
    if "yes" in (hints.get("IdleHint"), hints.get("LockedHint")):
        return False
    return True if hints.get("IdleSinceHint", "0") != "0" else None
