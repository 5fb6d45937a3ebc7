"""`ownerfactor restore`: load a backup into the history."""

import argparse
import time
from pathlib import Path

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.levels import DAY, QUARTER
from ownerfactor.base.timeline import clipped
from ownerfactor.base.words import duration
from ownerfactor.desktop.history.store import read_backup, restore_history
from ownerfactor.desktop.options import add_state_dir, state_dir


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="written by `ownerfactor backup`")
    parser.add_argument(
        "--trim", action="store_true", help="take a backup that ends in the future, up to now"
    )
    add_state_dir(parser)


def run(args: argparse.Namespace) -> int:
    spans, now = read_backup(args.file), int(time.time())
    if spans and (ahead := spans[-1].end - now) > QUARTER and not args.trim:
        raise OwnerFactorError(
            f"{args.file} ends {duration(ahead)} in the future, so nothing was restored. Check "
            "this machine's clock. If it is right, add --trim to restore only the past"
        )
    merged = restore_history(state_dir(args), clipped(spans, 0, now))
    print(f"Restored {merged.added / DAY:.2f} days. Time that was already recorded was left alone.")
    say_withheld(merged.withheld)
    return 0


def say_withheld(seconds: int) -> None:
    if seconds:
        print(f"Left out {duration(seconds)}, which the owner erased or chose not to record.")
