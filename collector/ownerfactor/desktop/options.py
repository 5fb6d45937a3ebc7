"""The option `--state-dir`, which the commands of a desktop share."""

import argparse
from pathlib import Path

from ownerfactor.base import settings
from ownerfactor.condor.knobs import read_knobs


def add_state_dir(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--state-dir",
        metavar="DIR",
        help=f"where the history is (default: {settings.STATE_DIR.knob}, "
        f"else {settings.STATE_DIR.default})",
    )


def state_dir(args: argparse.Namespace) -> Path:
    return Path(args.state_dir or settings.STATE_DIR.read(read_knobs())).absolute()
