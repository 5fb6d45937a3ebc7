"""`ownerfactor backup`: copy the whole history to one portable file."""

import argparse
from pathlib import Path

from ownerfactor.base.options import add_mode, write_private
from ownerfactor.desktop.history.store import back_up
from ownerfactor.desktop.options import add_state_dir, existing_state_dir


def configure(parser: argparse.ArgumentParser) -> None:
    add_state_dir(parser)
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FILE", help="the file to write"
    )
    add_mode(parser)


def run(args: argparse.Namespace) -> int:
    write_private(args.output, back_up(existing_state_dir(args)), args.mode)
    return 0
