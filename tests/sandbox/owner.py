"""A stand-in for the person at a sandbox's desk, since the real machine is never quiet."""

import time
from pathlib import Path

from tests.sandbox.waiting import wait_for

KEYBOARD = "/dev/shm/keyboard"


class Owner:
    """Starts away, on a machine of `cores` cores with no load. Make it before the pool starts."""

    def __init__(self, pool, cores):
        self._box = box = pool.box
        self.use_cores(0)
        self.leave()
        box.write("/tmp/cpus.py", Path(__file__).with_name("stand_in_cpus.py").read_text())
        box.spawn("nice", "-n", "-19", "python3", "/tmp/cpus.py", cores)
        wait_for(lambda: box.attempt("test", "-s", "/tmp/stat").returncode == 0, "/tmp/stat")
        box.run("mount", "--bind", "/tmp/stat", "/proc/stat")
        box.run("mount", "--bind", "/tmp/loadavg", "/proc/loadavg")
        pool.configure(f"NUM_CPUS = {cores}\nCONSOLE_DEVICES = {KEYBOARD.removeprefix('/dev/')}")
        # Current HTCondor shows its console devices to no slot unless a policy asks for them.
        pool.configure(f"SLOTS_CONNECTED_TO_CONSOLE = {cores}")

    def use_cores(self, load):
        """On top of this load, nothing shows: not even HTCondor's own."""
        self._box.write("/tmp/load", f"{load:.2f}")
        self._box.run("sh", "-c", f"printf '{load:05.2f} 0 0 1/99 1\\n' 1<>/tmp/loadavg")

    def touch_keyboard(self):
        self._box.run("touch", KEYBOARD)

    def leave(self):
        self._box.run("touch", f"--date=@{time.time() - 3600:.0f}", KEYBOARD)
