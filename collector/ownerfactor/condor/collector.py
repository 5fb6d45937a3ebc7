"""Having `condor_status` evaluate expressions in slot ads.

The bindings' `Collector.query` cannot be given a deadline, so a silent pool would hold up the rest.
"""

import math
import os
import re
from collections.abc import Iterator, Sequence

from ownerfactor.base.errors import ProgramError
from ownerfactor.base.programs import run_program


def evaluate(
    columns: Sequence[str], options: Sequence[str], timeout: float
) -> Iterator[tuple[str, ...]]:
    """Each slot's values as text, from `condor_status` with those options."""
    # Strings come unquoted and may hold any character, so the separator must be unguessable.
    separator = f"|{os.urandom(6).hex()}|"
    formats = [word for column in columns for word in ("-format", f"%v{separator}", column)]
    try:
        reply = run_program("condor_status", *options, *formats, timeout=timeout)
    except ProgramError as error:  # The cause comes first, and then paragraphs of general advice.
        raise type(error)(re.sub(" (Error: Couldn't|Extra Info:).*", "", str(error))) from None
    *cells, _ = reply.split(separator)
    return zip(*(cells[start :: len(columns)] for start in range(len(columns))), strict=True)


def number(text: str) -> float | None:
    """The text as a number. None for undefined, error and whatever else is no finite number."""
    try:
        value = float(text)
    except ValueError:
        return None
    return value if math.isfinite(value) else None
