"""What the sampler leaves beside the history: its signals, its faults, and whether it sees."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ownerfactor.base.files import overwrite, read_json
from ownerfactor.base.settings import INTERVAL

LIVE_AD = "live.ad"
SAMPLER_STATE = "sampler.json"

# The name of the source that watches desktops, and two of its notes. Any other note is a fault.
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
    """The state at the last sample, even if the sampler has stopped. None if missing or damaged."""
    return read_json(f"{state_dir}/{SAMPLER_STATE}", _state_from)


def _state_from(saved: Any) -> SamplerState:
    signals = {
        name: Signal(None if vote is None else bool(vote), str(detail))
        for name, (vote, detail) in saved["signals"].items()
    }
    faults = {part: str(why) for part, why in saved.get("faults", {}).items()}
    notes = {source: str(note) for source, note in saved.get("notes", {}).items()}
    interval = INTERVAL.parse(str(saved["interval"]))
    return SamplerState(interval, signals, faults, notes, saved.get("dozes") is True)


def blindness(faults: Mapping[str, str], notes: Mapping[str, str]) -> str | None:
    """Why the owner's input cannot be seen, or None."""
    if fault := faults.get(SOURCE):
        return f"an open desktop cannot be seen: {fault}"
    if (note := notes.get(SOURCE, SEEN)) not in (SEEN, NO_LOGIND):
        return f"the last desktop session could not be seen: {note}"
    return None


def is_visible(faults: Mapping[str, str], notes: Mapping[str, str]) -> bool | None:
    """Whether the owner's input can be seen. None until a desktop has been tried."""
    return False if blindness(faults, notes) else notes.get(SOURCE) == SEEN or None
