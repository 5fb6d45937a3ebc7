"""The sampler's settings, as read at start and on SIGHUP."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from ownerfactor import settings


class Config(NamedTuple):
    state_dir: str
    interval: int
    signals: frozenset[str]
    input_seconds: int
    load_threshold: float
    busy_file: str
    busy_max_age: int
    log_file: str
    # HTCondor's own knobs
    update_interval: int
    master_address_file: str
    startd_address_file: str
    has_owner_policy: bool
    longest_real_idle: float
    base_cgroup: str
    docker: str


def read_config(knobs: Mapping[str, str]) -> Config:
    signals = settings.SIGNALS.read(knobs)
    busy_file = settings.BUSY_FILE.read(knobs)
    return Config(
        state_dir=settings.STATE_DIR.read(knobs),
        interval=settings.INTERVAL.read(knobs),
        signals=signals if busy_file else signals - {"busy"},
        input_seconds=settings.INPUT_SECONDS.read(knobs),
        load_threshold=settings.LOAD_THRESHOLD.read(knobs),
        busy_file=busy_file,
        busy_max_age=settings.BUSY_MAX_AGE.read(knobs),
        log_file=settings.LOG_FILE.read(knobs),
        update_interval=settings.update_interval(knobs) or settings.USUAL_UPDATE_INTERVAL,
        master_address_file=knobs.get("MASTER_ADDRESS_FILE", ""),
        startd_address_file=knobs.get("STARTD_ADDRESS_FILE", ""),
        has_owner_policy=knobs.get("IS_OWNER", "").strip("() ").lower() != "false",
        longest_real_idle=_longest_real_idle(knobs),
        base_cgroup=knobs.get("BASE_CGROUP", "").strip("/"),
        docker=knobs.get("DOCKER", ""),
    )


def _longest_real_idle(knobs: Mapping[str, str]) -> float:
    """A slot that is not connected to the keyboard reports this boost plus the startd's age."""
    if "0" not in (knobs.get(f"SLOTS_CONNECTED_TO_{device}") for device in ("KEYBOARD", "CONSOLE")):
        return math.inf
    boost = knobs.get("DISCONNECTED_KEYBOARD_IDLE_BOOST", "1200")
    return int(boost) if boost.isdecimal() else 0
