"""Files that a command is asked to write."""

import os
from collections.abc import Iterable
from pathlib import Path

from ownerfactor.errors import OwnerFactorError


def check_output(output: Path, inputs: Iterable[Path]) -> None:
    """Before the work, which may take minutes."""
    if output.resolve() in map(Path.resolve, inputs):
        raise OwnerFactorError(f"{output} is an input; give the output another name")
    if output.is_dir() or not os.access(output if output.exists() else output.parent, os.W_OK):
        raise OwnerFactorError(f"cannot write {output}")
