"""`ownerfactor restore`"""

import argparse
from pathlib import Path

from ownerfactor.cli.options import add_state_dir, state_dir
from ownerfactor.history.store import fill_history, read_backup
from ownerfactor.levels import DAY


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="written by `ownerfactor backup`")
    add_state_dir(parser)


def run(args: argparse.Namespace) -> int:
    added = fill_history(state_dir(args), read_backup(args.file))
    print(f"Restored {added / DAY:.2f} days. Time that was already recorded was left alone.")
    return 0
