"""`ownerfactor learn`"""

import argparse
import os
from pathlib import Path

from ownerfactor.condor.knobs import read_knobs
from ownerfactor.errors import OwnerFactorError
from ownerfactor.lengths.gate import GATE_CHANCE
from ownerfactor.lengths.learn import is_resting, learn
from ownerfactor.lengths.memory import SUBMIT_DIR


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
    owner = folder.stat()
    if os.geteuid() == 0:  # The schedd must be able to read what is written.
        os.setgroups([])
        os.setgid(owner.st_gid)
        os.setuid(owner.st_uid)
    elif os.geteuid() != owner.st_uid:
        raise OwnerFactorError("this needs root; HTCondor runs it every minute by itself")
    history = Path(knobs["HISTORY"]) if knobs.get("HISTORY") else None
    if faults := learn(folder, history, GATE_CHANCE.read(knobs) or 0).faults:
        raise OwnerFactorError("; ".join(faults))
    return 0
