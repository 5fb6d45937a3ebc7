"""The sampler's settings, as read from HTCondor's configuration at start and on SIGHUP."""

import json
import logging
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ownerfactor.base import settings
from ownerfactor.base.errors import ProgramError
from ownerfactor.base.files import overwrite, read_json
from ownerfactor.condor.knobs import read_knobs
from ownerfactor.desktop import sources
from ownerfactor.desktop.ad.disclosure import read_by_policies
from ownerfactor.desktop.history.directory import KEPT
from ownerfactor.desktop.session.protocol import SOCKET_DIR
from ownerfactor.model.stay import KEEP_SUSPENDED

# The knobs as last read. Not in the state directory, since only the knobs say where that is.
LAST_GOOD = Path(SOCKET_DIR) / "knobs.json"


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
        keep=_keep(knobs),
        private=settings.PRIVATE.read(knobs),
        longest_stay=KEEP_SUSPENDED.read(knobs),
        for_policies=read_by_policies(knobs),
        # Those two are condor_config_val's own, and would make every reload look like a change.
        knobs={knob: text for knob, text in knobs.items() if text and knob not in ("PID", "PPID")},
    )


def _keep(knobs: Mapping[str, str]) -> int:
    """The default of two years is all that the archive holds, which allows for a leap day."""
    keep = settings.KEEP.read(knobs)
    return KEPT if keep == settings.KEEP.read({}) else keep


def usable_knobs() -> dict[str, str]:
    """HTCondor's knobs. If they cannot be read, the last ones that could, and failing that none."""
    try:
        knobs = read_knobs()
    except ProgramError as error:
        logging.getLogger("ownerfactor").warning("going on with the last settings: %s", error)
        return read_json(LAST_GOOD, dict) or {}
    with suppress(OSError):
        if LAST_GOOD.parent.stat().st_uid == os.geteuid():
            overwrite(LAST_GOOD, json.dumps(knobs).encode())
    return knobs
