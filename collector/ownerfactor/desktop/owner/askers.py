"""Who may ask the sampler for what."""

from collections.abc import Mapping
from pathlib import Path

from ownerfactor.desktop.machine import Machine
from ownerfactor.desktop.owner.owners import SHARED, is_among, is_found_by_setup, read_owners
from ownerfactor.desktop.owner.requests import Refusal
from ownerfactor.desktop.sources.helpers import Peer, may_be_a_job
from ownerfactor.desktop.sources.logind import is_person, user_sessions
from ownerfactor.desktop.sources.screens import at_the_screen
from ownerfactor.desktop.sources.surroundings import Surroundings

IN_A_JOB = "this request comes from inside an HTCondor job, and jobs may ask for nothing"
NOT_AN_OWNER = (
    "you are not named as an owner of this computer. An administrator names owners with "
    "`ownerfactor setup execute --owner USER`"
)


def admit(peer: Peer, machine: Machine, knobs: Mapping[str, str]) -> bool:
    """True for an owner, and False for someone who only sits at the screen. Refuses all others."""
    around = Surroundings(machine, knobs)
    names = read_owners(machine.root)
    is_owner = peer.uid == 0 or is_among(names, peer.uid)
    if not (is_owner or at_the_screen(machine, around.sessions).get(peer.uid)):
        raise Refusal(NOT_AN_OWNER)
    if may_be_a_job(peer.pid, lambda: around.condor_pids):
        raise Refusal(IN_A_JOB)
    return is_owner


class ScreenWatch:
    """Notices a second person at the screen, after which nobody owns the machine by default."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._marker = Path(f"{machine.root}{SHARED}")
        self._people: set[int] = set()

    def look(self) -> None:
        now_there = at_the_screen(self._machine, user_sessions(self._machine))
        if newcomers := set(filter(is_person, now_there)) - self._people:
            self._people |= newcomers
            root = self._machine.root
            found = read_owners(root) if is_found_by_setup(root) else []
            if len(self._people) > 1 or (found and not is_among(found, *newcomers)):
                self._marker.touch(0o600)
