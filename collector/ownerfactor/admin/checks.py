"""What each of the doctor's checks is given, and what it answers."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from ownerfactor.admin import dropins
from ownerfactor.base import settings
from ownerfactor.model.catalog import ATTRIBUTES

SETUP_EXECUTE = "sudo ownerfactor setup execute"
WHY_NOT_MACHINE_RANK = "so running jobs are evicted whenever it rises"
MACHINE_RANK_FIX = "and let `sudo ownerfactor setup manager` on the central manager do the ranking"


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


def our_attribute_in(expression: str) -> str | None:
    names = names_in(expression)
    return next((name for name in ATTRIBUTES if name.upper() in names), None)


def names_in(expression: str) -> set[str]:
    """The machine's attributes that it refers to, in upper case."""
    return set(re.findall(r"\w+", re.sub(r'"[^"]*"|\bTARGET\.\w+', " ", expression.upper())))
