"""Real HTCondor daemons in a throwaway Debian 13 root, for tests and benchmarks. Needs root."""

from tests.sandbox.box import HTCONDORS, CommandFailed, Sandbox
from tests.sandbox.network import Network
from tests.sandbox.owner import Owner
from tests.sandbox.pool import Pool
from tests.sandbox.waiting import stays, wait_for

__all__ = ["HTCONDORS", "CommandFailed", "Network", "Owner", "Pool", "Sandbox", "stays", "wait_for"]
