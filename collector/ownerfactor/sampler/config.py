"""The sampler's settings, as read at start and on SIGHUP."""

from collections.abc import Mapping
from typing import NamedTuple

from ownerfactor import settings, sources
from ownerfactor.attributes.private import read_by_policies
from ownerfactor.forecast.stay import KEEP_SUSPENDED


class Config(NamedTuple):
    state_dir: str
    interval: int
    log_file: str
    update_interval: int
    cron_period: int
    keep: int
    private: bool
    longest_stay: int | None
    for_policies: tuple[str, ...]  # the attributes that the startd's policy reads
    knobs: Mapping[str, str]  # from which each source reads its own


def read_config(knobs: Mapping[str, str]) -> Config:
    sources.check(knobs)
    return Config(
        state_dir=settings.STATE_DIR.read(knobs),
        interval=settings.INTERVAL.read(knobs),
        log_file=settings.LOG_FILE.read(knobs),
        update_interval=settings.update_interval(knobs) or settings.USUAL_UPDATE_INTERVAL,
        cron_period=settings.CRON_PERIOD.read(knobs),
        keep=settings.KEEP.read(knobs),
        private=settings.PRIVATE.read(knobs),
        longest_stay=KEEP_SUSPENDED.read(knobs),
        for_policies=read_by_policies(knobs),
        # Those two are condor_config_val's own, and would make every reload look like a change.
        knobs={knob: text for knob, text in knobs.items() if text and knob not in ("PID", "PPID")},
    )
