"""Whether the sampler can see someone at the desk. The answer is the same at any hour.

The source `input` keeps it as its note: SEEN, NO_LOGIND, or why the last desktop was not seen.
"""

from collections.abc import Mapping

SOURCE = "input"
SEEN = "seen"
NO_LOGIND = "no logind"


def blindness(faults: Mapping[str, str], notes: Mapping[str, str]) -> str | None:
    if fault := faults.get(SOURCE):
        return f"an open desktop cannot be seen: {fault}"
    if (note := notes.get(SOURCE, SEEN)) not in (SEEN, NO_LOGIND):
        return f"the last desktop session could not be seen: {note}"
    return None


def is_visible(faults: Mapping[str, str], notes: Mapping[str, str]) -> bool | None:
    """None until a desktop has been tried."""
    return False if blindness(faults, notes) else notes.get(SOURCE) == SEEN or None
