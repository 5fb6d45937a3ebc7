"""Command-line options that several commands share, and the files that they name."""

import argparse
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.files import write_atomically

T = TypeVar("T")


def checked(parse: Callable[[str], T]) -> Callable[[str], T]:
    """An argparse type from a setting's parser, keeping its words about what it wants."""

    def check(text: str) -> T:
        try:
            return parse(text)
        except ValueError as wanted:
            raise argparse.ArgumentTypeError(f"{text!r} is not {wanted}") from None

    return check


def check_output(output: Path, inputs: Iterable[Path]) -> None:
    """Refuse an output that is an input or cannot be written, before minutes of work are lost."""
    if output.resolve() in map(Path.resolve, inputs):
        raise OwnerFactorError(f"{output} is an input; give the output another name")
    if output.is_dir() or not os.access(output if output.exists() else output.parent, os.W_OK):
        raise OwnerFactorError(f"cannot write {output}")


def add_mode(parser: argparse.ArgumentParser) -> None:
    """The option by which a caller opens the file of `write_private` to others."""
    parser.add_argument(
        "--mode",
        type=checked(_permissions),
        metavar="OCTAL",
        help="the file's permissions, such as 644 (default: 600, since it shows a person's hours)",
    )


def write_private(output: Path, data: bytes, mode: int | None = None) -> None:
    """Write a file that shows a person's hours. Without `mode`, only the caller can read it."""
    write_atomically(output, data, mode or 0o600)


def _permissions(text: str) -> int:
    if not re.fullmatch("0?[4-7][0-7][0-7]", text):
        raise ValueError("three octal digits that let you read the file, such as 640 or 644")
    return int(text, 8)
