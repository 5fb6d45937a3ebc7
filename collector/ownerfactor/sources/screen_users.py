"""The people who use this machine's own screen, for telling whose machine it is."""

import pwd
import re
from contextlib import suppress
from pathlib import Path

from ownerfactor.errors import ProgramError
from ownerfactor.machine import Machine
from ownerfactor.programs import run_program
from ownerfactor.sources.accounts import is_person, uid_of
from ownerfactor.sources.logind import Session, user_sessions
from ownerfactor.sources.screens import open_screens

_SCREEN_LOGIN = re.compile(r"^(\S+) +(?:tty\d|:\d|seat\d|console|\S+ +:\d)", re.MULTILINE)
# Login screens appear in the records under names that need not be accounts.
_LOGIN_SCREEN = re.compile(r"LOGIN|\(unknown\)|gdm-greeter.*")


def at_the_screen(machine: Machine, sessions: list[Session] | None) -> dict[int, bool]:
    """By the id of each user who is logged in there now, whether their session is in front."""
    if sessions is None:
        return {screen.uid: True for screen in open_screens(machine, None)}
    local = [s for s in sessions if s.has_seat and s.is_open and not s.is_remote]
    return {s.uid: s.in_front for s in sorted(local, key=lambda session: session.in_front)}


def ever_at_the_screen(machine: Machine) -> set[str]:
    """Their names, now and in the login records. An account that was deleted since counts too."""
    names = {name for text in _login_records() for name in _SCREEN_LOGIN.findall(text)}
    for uid in at_the_screen(machine, user_sessions(machine)):
        with suppress(KeyError):
            names.add(pwd.getpwuid(uid).pw_name)
    uids = {name: uid_of(name) for name in names if not _LOGIN_SCREEN.fullmatch(name)}
    return {name for name, uid in uids.items() if uid is None or is_person(uid)}


def _login_records() -> list[str]:
    """Each distribution has only some of these."""
    rotated = (("last", "-w", "-f", str(path)) for path in Path("/var/log").glob("wtmp[.-]*"))
    texts = []
    for command in (("last", "-w"), ("wtmpdb", "last", "-w"), *rotated):
        with suppress(ProgramError):
            texts.append(run_program(*command, timeout=60, most_mib=200))
    return texts
