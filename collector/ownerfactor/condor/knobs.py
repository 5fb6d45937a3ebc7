"""HTCondor's configuration, which holds our settings too."""

from ownerfactor.errors import ProgramMissing
from ownerfactor.programs import run_program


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
    return knobs | {
        name.removeprefix(prefix): value for name, value in knobs.items() if name.startswith(prefix)
    }
