"""Work over SSH with no terminal, as in a remote editor. It shows only as a little CPU."""

from ownerfactor.desktop.sampler_state import Signal
from ownerfactor.desktop.sources import cgroups
from ownerfactor.desktop.sources.logind import is_person
from ownerfactor.desktop.sources.source import Reading, Source

_WORKING_CORES = 0.1  # An editor's server that is left connected uses far less.


class RemoteSource(Source):
    name = "remote logins"
    advice = "let the sampler read /sys/fs/cgroup"
    signal = "input"

    def open(self) -> None:
        self._time, self._counters = self.shared.machine.now().awake, self._read_counters()

    def read(self) -> Reading:
        then, before = self._time, self._counters
        self.open()
        logins = [s for s in self.shared.sessions or () if s.is_remote and is_person(s.uid)]
        connected = {login.uid for login in logins if login.is_open}
        # The editor's server stays in the session that first started it, even when that has closed.
        theirs = {login.cgroup for login in logins if login.uid in connected}
        after = {group: used for group, used in self._counters.items() if group[0] in theirs}
        if cgroups.seconds_since(before, after) > _WORKING_CORES * (self._time - then):
            return Reading(vote=Signal(True, "someone is working over a remote login"))
        return Reading()

    def _read_counters(self) -> cgroups.Counters:
        sessions = self.shared.sessions or ()
        return self.shared.cgroups.read(login.cgroup for login in sessions if login.is_remote)
