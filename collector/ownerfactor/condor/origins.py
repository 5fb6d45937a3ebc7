"""Where in HTCondor's configuration each knob got its value."""

import re

from ownerfactor.errors import ProgramMissing
from ownerfactor.programs import run_program

_ENTRY = re.compile(r"^(\S+) =.*\n # at: (.*)$", re.MULTILINE)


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
