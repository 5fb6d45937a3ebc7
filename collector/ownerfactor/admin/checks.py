"""What each of the doctor's checks is given, and what it answers."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from ownerfactor.condor.knobs import items_of
from ownerfactor.model.catalog import ATTRIBUTES

WHY_NOT_MACHINE_RANK = "so running jobs are evicted whenever it rises"
MACHINE_RANK_FIX = "and let `sudo ownerfactor setup manager` on the central manager do the ranking"


class Finding(NamedTuple):
    # unknown: it applies here, but could not be looked at. skip: it does not apply.
    verdict: Literal["ok", "warn", "fail", "unknown", "skip"]
    detail: str
    fix: str | None = None


class Host(NamedTuple):
    """The machine that is being checked."""

    knobs: Mapping[str, str]  # as the startd sees them; empty with no HTCondor
    origins: Mapping[str, str]
    state_dir: Path

    def listed(self, knob: str) -> list[str]:
        return [item.upper() for item in items_of(self.knobs, knob)]

    def place_of(self, knob: str) -> str:
        return f"at {self.origins[knob]}" if knob in self.origins else "in HTCondor's configuration"

    @property
    def is_manager(self) -> bool:
        return "NEGOTIATOR" in self.listed("DAEMON_LIST")

    @property
    def is_execute(self) -> bool:
        """Whether it runs a startd, perhaps under a name of its own."""
        programs = (self.knobs.get(daemon, "") for daemon in self.listed("DAEMON_LIST"))
        return any(Path(program).name == "condor_startd" for program in programs)


def needs_condor(host: Host) -> str | None:
    return None if host.knobs else "needs HTCondor"


class Check(NamedTuple):
    """One line of `ownerfactor doctor`."""

    run: Callable[[Host], Finding]
    exemption: Callable[[Host], str | None] = needs_condor  # why it does not apply, if so


def our_attribute_in(expression: str) -> str | None:
    names = names_in(expression)
    return next((name for name in ATTRIBUTES if name.upper() in names), None)


def names_in(expression: str) -> set[str]:
    """The machine's attributes that it refers to, in upper case."""
    return set(re.findall(r"\w+", re.sub(r'"[^"]*"|\bTARGET\.\w+', " ", expression.upper())))
