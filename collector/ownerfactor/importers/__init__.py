"""One file for each format that `import` and `replay` read."""

from collections.abc import Callable, Sequence
from datetime import tzinfo
from pathlib import Path

from ownerfactor.intervals.reader import read_intervals
from ownerfactor.levels import Span


def read_machines(
    paths: Sequence[Path], zone: tzinfo | None, warn: Callable[[str], object]
) -> dict[str, list[Span]]:
    """Each machine's free, owner and off time: sorted, disjoint, and with neighbours joined."""
    return read_intervals(paths, zone)
