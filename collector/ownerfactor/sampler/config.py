"""The sampler's settings, as read at start and on SIGHUP."""

from collections.abc import Mapping
from typing import NamedTuple

from ownerfactor import settings, sources


class Config(NamedTuple):
    state_dir: str
    interval: int
    log_file: str
    update_interval: int
    knobs: Mapping[str, str]  # from which each source reads its own


def read_config(knobs: Mapping[str, str]) -> Config:
    sources.check(knobs)
    return Config(
        state_dir=settings.STATE_DIR.read(knobs),
        interval=settings.INTERVAL.read(knobs),
        log_file=settings.LOG_FILE.read(knobs),
        update_interval=settings.update_interval(knobs) or settings.USUAL_UPDATE_INTERVAL,
        # Those two are condor_config_val's own, and would make every reload look like a change.
        knobs={knob: text for knob, text in knobs.items() if text and knob not in ("PID", "PPID")},
    )
