"""HTCondor's configuration, which holds our settings too."""

from ownerfactor.condor.tools import run_tool
from ownerfactor.errors import CondorMissing


def read_knobs(subsystem: str = "STARTD") -> dict[str, str]:
    """Every knob as that daemon sees it, expanded, by upper-case name. Empty with no HTCondor."""
    try:
        dump = run_tool("condor_config_val", "-subsystem", subsystem, "-expand", "-dump", ".")
    except CondorMissing:
        return {}
    lines = (line.partition(" =") for line in dump.splitlines() if not line.startswith("#"))
    knobs = {name.upper(): value.strip() for name, found, value in lines if found}
    prefix = f"{subsystem}."
    return knobs | {
        name.removeprefix(prefix): value for name, value in knobs.items() if name.startswith(prefix)
    }
