"""HTCondor's version, and which versions have the faults that matter to us."""

import re
from typing import NamedTuple

from ownerfactor.base.errors import ProgramError
from ownerfactor.base.programs import run_program

Version = tuple[int, ...]

OLDEST_CHECKED = (23, 0, 0)


class Fault(NamedTuple):
    """A fault of HTCondor's. Each series of releases gets it, and its fix, at its own time."""

    harm: str
    ranges: tuple[tuple[str, str], ...]  # the first release with it, and the next one without

    def fixed_in(self, version: Version) -> str | None:
        """The release to move to. None if this one does not have the fault."""
        return next((b for a, b in self.ranges if _parse(a) <= version < _parse(b)), None)


# HTCONDOR-2689
NEW_SLOT_NOT_IDLE = Fault(
    "a new dynamic slot has KeyboardIdle = -1",
    (("23.0.0", "23.10.19"), ("24.0.0", "24.0.2"), ("24.1.0", "24.2.1")),
)
# HTCONDOR-3526
CRON_NOT_PUSHED = Fault(
    "a cron cannot push its values to the collector",
    (("23.7.2", "24.0.18"), ("24.1.0", "24.12.18"), ("25.0.0", "25.0.8"), ("25.1.0", "25.7.2")),
)
# HTCONDOR-3709, which the fix above brought in
CRON_LATE_IN_POLICY = Fault(
    "the startd's policy sees a cron's values minutes late",
    (
        ("24.0.18", "24.0.21"),
        ("24.12.18", "24.12.21"),
        ("25.0.8", "25.0.11"),
        ("25.7.2", "25.11.0"),
    ),
)
# The fix in an access point's schedd is enough, and so is the one in a desktop's starter.
SUSPENDED_FOR_EVER = Fault(
    "a job that is evicted while suspended never runs again (HTCONDOR-3174)",
    (("24.8.0", "24.10.2"),),
)


def installed_version() -> Version:
    if match := re.search(r"CondorVersion: (\d+\.\d+\.\d+)", run_program("condor_version")):
        return _parse(match[1])
    raise ProgramError("condor_version names no version")


def _parse(text: str) -> Version:
    return tuple(map(int, text.split(".")))
