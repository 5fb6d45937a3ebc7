"""`ownerfactor learn`"""

import argparse
import os
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from ownerfactor.condor.knobs import read_knobs
from ownerfactor.errors import OwnerFactorError
from ownerfactor.history.child import in_a_child
from ownerfactor.lengths.learn import is_resting, learn
from ownerfactor.lengths.memory import SUBMIT_DIR
from ownerfactor.lengths.schedd import reread_if_newer
from ownerfactor.lengths.transform import MAP


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--if-due", action="store_true", help="do nothing if the last pass was long and recent"
    )


def run(args: argparse.Namespace) -> int:
    knobs = read_knobs("SCHEDD")
    folder = Path(SUBMIT_DIR.read(knobs))
    if not folder.is_dir():
        raise OwnerFactorError(f"there is no {folder}; run: sudo ownerfactor setup submit")
    if args.if_due and is_resting(folder):
        return 0
    if os.geteuid() != 0:
        raise OwnerFactorError("this needs root; HTCondor runs it every minute by itself")
    try:
        in_a_child(partial(_learn_as_condor, folder, knobs))
    finally:
        # Under HTCondor's recommended security, the user condor may not reconfigure a daemon.
        with suppress(FileNotFoundError):  # The schedd is down, or nothing has been learned.
            reread_if_newer(folder / MAP, knobs["SCHEDD_ADDRESS_FILE"])
    return 0


def _learn_as_condor(folder: Path, knobs: Mapping[str, str]) -> None:
    """It reads what users wrote, so it runs with no more rights than it needs."""
    owner = folder.stat()
    os.setgroups([])
    os.setgid(owner.st_gid)
    os.setuid(owner.st_uid)
    if faults := learn(folder, knobs).faults:
        raise OwnerFactorError("; ".join(faults))
