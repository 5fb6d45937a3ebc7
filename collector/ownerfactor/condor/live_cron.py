"""The files that cron/live.sh keeps in HTCondor's lock directory, one set for each startd."""

import os
from collections.abc import Mapping
from contextlib import suppress


def live_cron_files(knobs: Mapping[str, str], kind: str) -> list[str]:
    """A "fifo" wakes it. A "refusal" holds the complaint about its last push, if that failed."""
    with suppress(OSError):
        names = os.listdir(folder := knobs.get("LOCK", ""))
        ours = (name for name in names if name.startswith("ownerfactor-live."))
        return sorted(f"{folder}/{name}" for name in ours if name.endswith(f".{kind}"))
    return []
