"""What the last sample saw, as attributes that expire, and the files of cron/live.sh."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress

from ownerfactor.base.levels import Levels
from ownerfactor.condor.classad import Expiring, Value
from ownerfactor.desktop.sampler_state import Signal
from ownerfactor.model.catalog import ATTRIBUTES

# What the cron draws from the history, apart from OwnerFactor. Each mean's name ends in its days.
FROM_THE_HISTORY = [
    name for name in ATTRIBUTES if re.search(r"\dd$|Chance\d|SpareCpus|SampleInterval", name)
]


def live_values(
    sample: Levels, signals: dict[str, Signal], until: int, visible: bool | None = None
) -> dict[str, Value]:
    values: dict[str, bool | float | None] = {
        "OwnerPresent": sample.owner > 0 if sample.observed else None,
        "OwnerLoad": round(sample.owner_load / sample.load_seen, 3) if sample.load_seen else None,
        "OwnerVisible": visible,
    }
    if "busy" in signals:
        values["OwnerHostBusy"] = signals["busy"].vote
    return {name: None if now is None else Expiring(now, until) for name, now in values.items()}


def live_cron_files(knobs: Mapping[str, str], kind: str) -> list[str]:
    """The files of each live.sh: the "fifo" that wakes it, or the "refusal" of its last push."""
    with suppress(OSError):
        names = os.listdir(folder := knobs.get("LOCK", ""))
        ours = (name for name in names if name.startswith("ownerfactor-live."))
        return sorted(f"{folder}/{name}" for name in ours if name.endswith(f".{kind}"))
    return []
