"""The option `--state-dir`, which the commands of a desktop share."""

import argparse
from contextlib import suppress
from pathlib import Path

from ownerfactor.base import settings
from ownerfactor.base.errors import OwnerFactorError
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


def existing_state_dir(args: argparse.Namespace) -> Path:
    """The state directory of a command that needs a history. A mistyped one is refused.

    The configured directory may be yet to come, so each command says what that means.
    """
    directory = state_dir(args)
    with suppress(PermissionError):  # Reading the history explains who may.
        if args.state_dir and not directory.is_dir():
            raise OwnerFactorError(f"there is no directory {args.state_dir}; check --state-dir")
    return directory
