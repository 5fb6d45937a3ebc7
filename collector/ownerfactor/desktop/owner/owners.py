"""Who owns this machine, and so who may ask the sampler for what.

The owners are in a local file, with a user or an @group on each line.
"""

import grp
import os
import pwd
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ownerfactor.desktop.machine import Machine
from ownerfactor.desktop.owner.choices import CHOICES_DIR
from ownerfactor.desktop.owner.requests import IN_A_JOB, NOT_AN_OWNER, Refusal
from ownerfactor.desktop.sources.helpers import Peer, may_be_a_job
from ownerfactor.desktop.sources.logind import Session, is_person
from ownerfactor.desktop.sources.screens import at_the_screen
from ownerfactor.desktop.sources.source import SharedLookups

OWNERS_FILE = Path("/etc/ownerfactor/owners")
GROUP = "@"
# The first line of a file whose one name setup found by itself.
FOUND_BY_SETUP = "# The only account that has logged in at the screen. A second one ends this."
# An empty file, made once two people have used the screen. The history then has both their hours.
SHARED = CHOICES_DIR / "shared"


def read_owners(root: Path = Path("/")) -> list[str]:
    if is_found_by_setup(root) and os.path.exists(f"{root}{SHARED}"):
        return []
    return [line for line in _lines(root) if line and not line.startswith("#")]


def is_found_by_setup(root: Path = Path("/")) -> bool:
    return FOUND_BY_SETUP in _lines(root)


def is_among(names: list[str], uid: int) -> bool:
    """Whether that user is named. Groups are looked up now, so that leaving one counts at once."""
    return any(_names_user(name, uid) for name in names)


def _lines(root: Path) -> list[str]:
    try:
        text = Path(f"{root}{OWNERS_FILE}").read_text("utf-8-sig", "replace")
    except FileNotFoundError:
        return []
    return [line.strip() for line in text.splitlines()]


def _names_user(name: str, uid: int) -> bool:
    with suppress(KeyError, ValueError):  # The account is gone.
        if not name.startswith(GROUP):
            return pwd.getpwnam(name).pw_uid == uid
        user = pwd.getpwuid(uid)
        return grp.getgrnam(name[1:]).gr_gid in os.getgrouplist(user.pw_name, user.pw_gid)
    return False


def admit(peer: Peer, machine: Machine, knobs: Mapping[str, str]) -> bool:
    """True for an owner, and False for someone who only sits at the screen. Refuses all others."""
    shared = SharedLookups(machine, knobs)
    names = read_owners(machine.root)
    is_owner = peer.uid == 0 or is_among(names, peer.uid)
    if not (is_owner or at_the_screen(machine, shared.sessions).get(peer.uid)):
        raise Refusal(NOT_AN_OWNER)
    if may_be_a_job(peer.pid, lambda: shared.condor_pids):
        raise Refusal(IN_A_JOB)
    return is_owner


class ScreenWatch:
    """Notices a second person at the screen, after which nobody owns the machine by default."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._marker = Path(f"{machine.root}{SHARED}")
        self._people: set[int] = set()

    def look(self, sessions: list[Session] | None) -> None:
        now_there = at_the_screen(self._machine, sessions)
        if newcomers := set(filter(is_person, now_there)) - self._people:
            self._people |= newcomers
            root = self._machine.root
            found = read_owners(root) if is_found_by_setup(root) else []
            if len(self._people) > 1 or (found and not is_among(found, *newcomers)):
                self._marker.touch(0o600)
