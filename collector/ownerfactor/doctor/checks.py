"""What each of the doctor's checks is given, and what it answers."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from ownerfactor import settings
from ownerfactor.install import dropins

SETUP_EXECUTE = "sudo ownerfactor setup execute"


class Finding(NamedTuple):
    # unknown: it applies here, but could not be looked at. skip: it does not apply.
    verdict: Literal["ok", "warn", "fail", "unknown", "skip"]
    detail: str
    fix: str | None = None


class Host(NamedTuple):
    knobs: Mapping[str, str]  # as the startd sees them; empty with no HTCondor
    origins: Mapping[str, str]
    state_dir: Path

    def listed(self, knob: str) -> list[str]:
        return self.knobs.get(knob, "").upper().replace(",", " ").split()

    def place_of(self, knob: str) -> str:
        return f"at {self.origins[knob]}" if knob in self.origins else "in HTCondor's configuration"

    @property
    def is_manager(self) -> bool:
        return "NEGOTIATOR" in self.listed("DAEMON_LIST")

    @property
    def is_execute(self) -> bool:
        """A startd may also run under a name of its own."""
        programs = (self.knobs.get(daemon, "") for daemon in self.listed("DAEMON_LIST"))
        return any(Path(program).name == "condor_startd" for program in programs)

    @property
    def has_cron(self) -> bool:
        return dropins.CRON_JOB.upper() in self.listed("STARTD_CRON_JOBLIST")

    @property
    def is_dedicated(self) -> bool:
        """It advertises a fixed score, and needs no sampler."""
        return "OWNERFACTOR" in self.listed("STARTD_ATTRS") and not self.has_cron

    @property
    def feeds_the_startd(self) -> bool:
        """Whether `state_dir` is the one that HTCondor's user writes and reads."""
        configured = Path(settings.STATE_DIR.read(self.knobs)).absolute()
        return self.is_execute and not self.is_dedicated and self.state_dir == configured
