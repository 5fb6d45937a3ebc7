"""HTCondor's configuration, which holds our settings too."""

from contextlib import suppress

from ownerfactor.errors import ProgramError, ProgramMissing
from ownerfactor.programs import run_program

# HTCondor's own numbers that we go by. Each may be written as an expression, such as 15 * 60.
_NUMBERS = (
    "UPDATE_INTERVAL",
    "DISCONNECTED_KEYBOARD_IDLE_BOOST",
    "SLOTS_CONNECTED_TO_KEYBOARD",
    "SLOTS_CONNECTED_TO_CONSOLE",
)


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
