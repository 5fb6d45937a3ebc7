"""HTCondor's configuration, which holds our settings too: each knob's value and origin."""

import re
from collections.abc import Mapping
from contextlib import suppress

from ownerfactor.base.errors import ProgramError, ProgramMissing
from ownerfactor.base.programs import run_program

# HTCondor's own numbers that we go by. Each may be written as an expression, such as 15 * 60.
_NUMBERS = (
    "UPDATE_INTERVAL",
    "DISCONNECTED_KEYBOARD_IDLE_BOOST",
    "SLOTS_CONNECTED_TO_KEYBOARD",
    "SLOTS_CONNECTED_TO_CONSOLE",
)

_SLOT_COUNT = re.compile(r"NUM_SLOTS_TYPE_(\d+)")
_ENTRY = re.compile(r"^(\S+) =.*\n # at: (.*)$", re.MULTILINE)


def read_knobs(subsystem: str = "STARTD", expanded: bool = True) -> dict[str, str]:
    """Every knob as that daemon sees it, by upper-case name. Empty with no HTCondor."""
    expand = ["-expand"] if expanded else []
    try:
        dump = run_program("condor_config_val", "-subsystem", subsystem, *expand, "-dump", ".")
    except ProgramMissing:
        return {}
    lines = (line.partition(" =") for line in dump.splitlines() if not line.startswith("#"))
    knobs = {name.upper(): value.strip() for name, found, value in lines if found}
    prefix = f"{subsystem}."
    knobs |= {name.removeprefix(prefix): knobs[name] for name in knobs if name.startswith(prefix)}
    for name in _NUMBERS if expanded else ():
        if knobs.get(name) and not knobs[name].isdecimal():
            with suppress(ProgramError):
                query = "condor_config_val", "-subsystem", subsystem, "-macro", f"$INT({name})"
                knobs[name] = run_program(*query).strip()
    return knobs


def items_of(knobs: Mapping[str, str], knob: str) -> list[str]:
    """The items of a knob that is a list."""
    return knobs.get(knob, "").replace(",", " ").split()


def slot_types(knobs: Mapping[str, str]) -> list[str]:
    """The numbers of the slot types of which there are any slots."""
    wanted = (knob for knob, count in knobs.items() if count not in ("", "0"))
    return sorted(found[1] for found in map(_SLOT_COUNT.fullmatch, wanted) if found)


def read_origins(subsystem: str = "STARTD") -> dict[str, str]:
    """`FILE, line N` or `<Environment>` by upper-case name, for knobs not at their default."""
    try:
        dump = run_program("condor_config_val", "-subsystem", subsystem, "-verbose", "-dump", ".")
    except ProgramMissing:
        return {}
    origins = {name.upper(): at for name, at in _ENTRY.findall(dump) if at != "<Default>"}
    prefix = f"{subsystem}."
    return origins | {
        name.removeprefix(prefix): at for name, at in origins.items() if name.startswith(prefix)
    }
