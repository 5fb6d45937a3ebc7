"""Options that several commands share."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from ownerfactor import settings
from ownerfactor.condor.knobs import read_knobs

T = TypeVar("T")


def checked(parse: Callable[[str], T]) -> Callable[[str], T]:
    """An argparse type from a setting's parser, keeping its words about what it wants."""

    def check(text: str) -> T:
        try:
            return parse(text)
        except ValueError as wanted:
            raise argparse.ArgumentTypeError(f"{text!r} is not {wanted}") from None

    return check


def add_state_dir(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--state-dir",
        metavar="DIR",
        help=f"where the history is (default: {settings.STATE_DIR.knob}, "
        f"else {settings.STATE_DIR.default})",
    )


def state_dir(args: argparse.Namespace) -> Path:
    return Path(args.state_dir or settings.STATE_DIR.read(read_knobs())).absolute()
