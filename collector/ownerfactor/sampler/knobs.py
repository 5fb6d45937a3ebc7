"""HTCondor's configuration for the sampler, which must start even when that is broken."""

import json
import logging
import os
from contextlib import suppress
from pathlib import Path

from ownerfactor.condor.knobs import read_knobs
from ownerfactor.errors import ProgramError
from ownerfactor.files import overwrite
from ownerfactor.session.protocol import SOCKET_DIR

# Not in the state directory, since only the knobs say where that is.
LAST_GOOD = Path(SOCKET_DIR) / "knobs.json"


def usable_knobs() -> dict[str, str]:
    """The last ones that could be read, and failing that none."""
    try:
        knobs = read_knobs()
    except ProgramError as error:
        logging.getLogger("ownerfactor").warning("going on with the last settings: %s", error)
        with suppress(OSError, ValueError):
            return dict(json.loads(LAST_GOOD.read_bytes()))
        return {}
    with suppress(OSError):
        if LAST_GOOD.parent.stat().st_uid == os.geteuid():
            overwrite(LAST_GOOD, json.dumps(knobs).encode())
    return knobs
