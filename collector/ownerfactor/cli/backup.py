"""`ownerfactor backup`"""

import argparse
import os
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
    backup = back_up(state_dir(args))
    os.umask(0o077)  # it shows when a person is at their desk
    write_atomically(args.output, backup)
    return 0
