"""`ownerfactor-cron`: print this machine's ad for the startd."""

import gc
import os
import sys
from typing import NoReturn


def main() -> NoReturn:
    """A run is too short to need tidying up, during it or after. That saves a fifth of it."""
    gc.disable()
    from .ad import ad_for

    print(ad_for(sys.argv[1:]), end="", flush=True)
    os._exit(0)
