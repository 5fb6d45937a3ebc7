"""A synthetic machine: clocks that tests move, and a folder that stands for /proc and /sys."""

import os
import shutil

from ownerfactor.desktop.history.reader import read_history
from ownerfactor.desktop.machine import Machine, Moment
from ownerfactor.desktop.sampler.config import read_config
from ownerfactor.desktop.sampler.sampler import Sampler

NOON = 1_781_006_400  # Tuesday 2026-06-09, 12:00 UTC
TICKS = os.sysconf("SC_CLK_TCK")
_CPU_FIELDS = ("user", "nice", "system", "idle", "iowait", "irq", "softirq", "steal", "guest", "-")
_MEMORY = (
    "MemTotal",
    "MemFree",
    "MemAvailable",
    "Buffers",
    "Cached",
    "Active",
    "Inactive",
    "Shmem",
)


class FakeMachine(Machine):
    def __init__(self, root, cores=4):
        super().__init__(root)
        self.state_dir = root / "state"
        self.wall, self.uptime, self.awake = float(NOON), 1000.0, 1000.0
        self.cores = self._all_cores = cores
        self._cpu = dict.fromkeys(_CPU_FIELDS, 0.0)
        self.proc.mkdir(parents=True)
        (self.proc / "meminfo").write_text("".join(f"{name}: 2097152 kB\n" for name in _MEMORY))
        self.process(1, "init")
        self.run(0)

    def now(self):
        return Moment(self.wall, self.uptime, self.awake)

    def run(self, seconds, **cores):
        """Let time pass with that many cores in each /proc/stat field."""
        self.wall, self.uptime, self.awake = (clock + seconds for clock in self.now())
        for field, used in cores.items():
            self._cpu[field] += used * seconds
        # A core that is offline has no line, but its past stays in the first one.
        ticks, share = (
            " ".join(str(round(used * TICKS / parts)) for used in self._cpu.values())
            for parts in (1, self._all_cores)
        )
        lines = "".join(f"cpu{core} {share}\n" for core in range(self.cores))
        (self.proc / "stat").write_text(f"cpu  {ticks}\n{lines}")

    def sleep(self, seconds):
        self.wall += seconds
        self.uptime += seconds

    def reboot(self, off_for):
        self.wall += off_for + 30
        self.uptime = self.awake = 30.0

    def process(self, pid, name="job", own=0, reaped=0, children=(), uid=0, cgroup="/", born=1):
        task = self.proc / f"{pid}/task/{pid}"
        task.mkdir(parents=True, exist_ok=True)
        times = f"{round(own * TICKS)} 0 {round(reaped * TICKS)} 0"
        stat = f"{pid} ({name}) S {'0 ' * 10}{times} 20 0 1 0 {born} 0 0\n"
        (self.proc / f"{pid}/stat").write_text(stat)
        (self.proc / f"{pid}/status").write_text(f"Name:\t{name}\nUid:\t{uid}\t{uid}\n")
        (self.proc / f"{pid}/cgroup").write_text(f"0::{cgroup}\n")
        (task / "children").write_text(" ".join(map(str, children)))

    def end_process(self, pid):
        shutil.rmtree(self.proc / str(pid))

    def cgroup(self, path, seconds):
        (self.cgroups / path).mkdir(parents=True, exist_ok=True)
        (self.cgroups / path / "cpu.stat").write_text(f"usage_usec {round(seconds * 1e6)}\n")

    def start_logind(self):
        for folder in ("sessions", "seats"):
            (self.logind / folder).mkdir(parents=True, exist_ok=True)
        (self.logind / "seats/seat0").touch()

    def log_in(self, uid, **changes):
        """At a Wayland desktop, unless `changes` say otherwise. Returns the session's file."""
        self.start_logind()
        name = len(list(self.logind.glob("sessions/*.ref")))
        fields = {"UID": uid, "TYPE": "wayland", "CLASS": "user", "ACTIVE": 1, "STATE": "active"}
        fields |= {"MONOTONIC": round(self.awake * 1e6), **changes}
        session = self.logind / f"sessions/{name}"
        session.write_text("".join(f"{field}={value}\n" for field, value in fields.items()))
        os.mkfifo(f"{session}.ref")
        return session

    def config(self, **knobs):
        own = {"OWNERFACTOR_STATE_DIR": self.state_dir, "OWNERFACTOR_SIGNALS": "load"}
        return read_config({knob: str(value) for knob, value in (own | knobs).items()})

    def sampler(self, **knobs):
        return Sampler(self, self.config(**knobs))

    def record(self, sampler, samples, owner=False):
        for _ in range(samples):
            self.run(sampler.config.interval, user=2 * owner)
            sampler.sample()

    def session(self, samples, owner=False):
        """A sampler's whole life."""
        sampler = self.sampler()
        self.record(sampler, samples, owner)
        return sampler.close()

    def seconds(self, start=0, end=2**40):
        """Free, owner and off time in the history."""
        with read_history(self.state_dir) as history:
            return tuple(round(seconds, 3) for seconds in history.totals(start, end)[:3])
