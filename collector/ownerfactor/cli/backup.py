"""`ownerfactor backup`"""

import argparse
from pathlib import Path

from ownerfactor.cli.options import add_state_dir, state_dir
from ownerfactor.files import write_atomically
from ownerfactor.history.store import back_up


def configure(parser: argparse.ArgumentParser) -> None:
    add_state_dir(parser)
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FILE", help="the file to write"
    )


def run(args: argparse.Namespace) -> int:
    # It shows when a person is at their desk, so it is closed to others.
    write_atomically(args.output, back_up(state_dir(args)), mode=0o600)
    return 0
