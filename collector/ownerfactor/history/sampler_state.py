"""What the sampler leaves beside the history for the cron, `status` and `doctor`."""

import json
from pathlib import Path
from typing import NamedTuple

from ownerfactor.files import overwrite, read_working_file
from ownerfactor.settings import INTERVAL

LIVE_AD = "live.ad"
SAMPLER_STATE = "sampler.json"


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
