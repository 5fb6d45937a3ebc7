"""Who may ask the sampler for what."""

from collections.abc import Mapping

from ownerfactor.machine import Machine
from ownerfactor.owners import OWNERS_FILE, is_among, read_owners
from ownerfactor.sampler.requests import Refusal
from ownerfactor.sources.screens import open_screens
from ownerfactor.sources.sockets import Peer, may_be_a_job
from ownerfactor.sources.surroundings import Surroundings

IN_A_JOB = "this request comes from inside an HTCondor job, and jobs may ask for nothing"
NOT_AN_OWNER = (
    "you are not named as an owner of this computer. An administrator names owners with "
    "`ownerfactor setup execute --owner USER`"
)


def admit(peer: Peer, machine: Machine, knobs: Mapping[str, str]) -> bool:
    """True for an owner, and False for someone who only sits at the screen. Refuses all others."""
    around = Surroundings(machine, knobs)
    names = read_owners(machine.root / OWNERS_FILE.relative_to("/"))
    is_owner = peer.uid == 0 or is_among(names, peer.uid)
    if not (is_owner or _sits_at_the_screen(peer.uid, around)):
        raise Refusal(NOT_AN_OWNER)
    if may_be_a_job(peer.pid, lambda: around.condor_pids):
        raise Refusal(IN_A_JOB)
    return is_owner


def _sits_at_the_screen(uid: int, around: Surroundings) -> bool:
    if around.sessions is None:
        return any(screen.uid == uid for screen in open_screens(around.machine, None))
    local = (login for login in around.sessions if login.has_seat and not login.is_remote)
    return any(login.uid == uid and login.is_open and login.in_front for login in local)
