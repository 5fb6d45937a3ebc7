"""The files that cron/live.sh keeps in HTCondor's lock directory, one set for each startd."""

from collections.abc import Mapping
from pathlib import Path


def live_cron_files(knobs: Mapping[str, str], kind: str) -> list[Path]:
    """A "fifo" wakes it. A "refusal" holds the complaint about its last push, if that failed."""
    folder = knobs.get("LOCK")
    return sorted(Path(folder).glob(f"ownerfactor-live.*.{kind}")) if folder else []
