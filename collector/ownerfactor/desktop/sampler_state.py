"""What the sampler leaves beside the history: its signals, its faults, and whether it sees."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ownerfactor.base.files import overwrite, read_working_file
from ownerfactor.base.settings import INTERVAL

LIVE_AD = "live.ad"
SAMPLER_STATE = "sampler.json"

SOURCE = "input"
SEEN = "seen"
NO_LOGIND = "no logind"


class Signal(NamedTuple):
    vote: bool | None  # is the owner present? None when blind
    detail: str


class SamplerState(NamedTuple):
    interval: int
    signals: dict[str, Signal]
    faults: dict[str, str]  # part -> why it is failing
    notes: dict[str, str]  # by source
    dozes: bool = False  # a shutdown now would be HTCondor hibernating the machine


def write_sampler_state(state_dir: Path, state: SamplerState) -> None:
    if state != read_sampler_state(state_dir):
        overwrite(state_dir / SAMPLER_STATE, json.dumps(state._asdict()).encode())


def read_sampler_state(state_dir: Path) -> SamplerState | None:
    """As of the last sample, whether or not the sampler is still running."""
    try:
        saved = json.loads(read_working_file(state_dir / SAMPLER_STATE))
        signals = {
            name: Signal(None if vote is None else bool(vote), str(detail))
            for name, (vote, detail) in saved["signals"].items()
        }
        faults, notes = (
            {part: str(text) for part, text in saved.get(field, {}).items()}
            for field in ("faults", "notes")
        )
        interval = INTERVAL.parse(str(saved["interval"]))
        return SamplerState(interval, signals, faults, notes, saved.get("dozes") is True)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def blindness(faults: Mapping[str, str], notes: Mapping[str, str]) -> str | None:
    if fault := faults.get(SOURCE):
        return f"an open desktop cannot be seen: {fault}"
    if (note := notes.get(SOURCE, SEEN)) not in (SEEN, NO_LOGIND):
        return f"the last desktop session could not be seen: {note}"
    return None


def is_visible(faults: Mapping[str, str], notes: Mapping[str, str]) -> bool | None:
    """None until a desktop has been tried."""
    return False if blindness(faults, notes) else notes.get(SOURCE) == SEEN or None
