"""What the sampler leaves beside the history for the cron, `status` and `doctor`."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from ownerfactor.errors import OwnerFactorError
from ownerfactor.files import overwrite, private
from ownerfactor.history.directory import Busy, locked, prepare

LIVE_AD = "live.ad"
_LOCK = "sampler.lock"
_STATE = "sampler.json"


class Signal(NamedTuple):
    vote: bool | None  # is the owner present? None when blind
    detail: str


class SamplerState(NamedTuple):
    interval: int
    signals: dict[str, Signal]
    faults: dict[str, str]  # part -> why it is failing
    load_method: str = ""  # how HTCondor's CPU was told apart: "cgroup" or "process tree"


@contextmanager
def only_sampler(state_dir: Path) -> Iterator[None]:
    prepare(state_dir)
    with ExitStack() as stack:
        try:
            lock = private(state_dir / _LOCK, os.O_RDONLY)
            stack.enter_context(locked(lock, fcntl.LOCK_EX, patience=0.3))
        except Busy:
            raise OwnerFactorError(f"a sampler is already running on {state_dir}") from None
        yield


def sampler_running(state_dir: Path) -> bool:
    try:
        with locked(os.open(state_dir / _LOCK, os.O_RDONLY), fcntl.LOCK_SH, patience=0):
            return False
    except Busy:
        return True
    except FileNotFoundError:
        return False


def write_sampler_state(state_dir: Path, state: SamplerState) -> None:
    if state != read_sampler_state(state_dir):
        overwrite(state_dir / _STATE, json.dumps(state._asdict()).encode())


def read_sampler_state(state_dir: Path) -> SamplerState | None:
    """As of the last sample, whether or not the sampler is still running."""
    try:
        saved = json.loads((state_dir / _STATE).read_bytes())
        signals = {name: Signal(*signal) for name, signal in saved["signals"].items()}
        faults, method = dict(saved["faults"]), str(saved["load_method"])
        return SamplerState(int(saved["interval"]), signals, faults, method)
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None
