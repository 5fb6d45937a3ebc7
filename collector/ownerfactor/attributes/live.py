"""What the last sample saw, as attributes that expire."""

import re

from ownerfactor.attributes.catalog import ATTRIBUTES
from ownerfactor.condor.classad import Expiring, Value
from ownerfactor.history.sampler_state import Signal
from ownerfactor.levels import Levels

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
