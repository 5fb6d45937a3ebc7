"""Each setting of the sampler and the cron, described once."""

from collections.abc import Callable, Mapping
from typing import Generic, TypeVar

from ownerfactor.errors import OwnerFactorError

T = TypeVar("T")

SIGNAL_NAMES = ("input", "load", "state", "busy")


class Setting(Generic[T]):
    """A knob in HTCondor's configuration. `parse` raises ValueError saying what it wants."""

    def __init__(self, knob: str, default: str, parse: Callable[[str], T], meaning: str) -> None:
        self.knob = knob
        self.default = default
        self.parse = parse
        self.meaning = meaning

    def read(self, knobs: Mapping[str, str]) -> T:
        text = knobs.get(self.knob) or self.default
        try:
            return self.parse(text)
        except ValueError as wanted:
            raise OwnerFactorError(f"{self.knob} is {text!r}, but must be {wanted}") from None


def number(low: float, high: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            if low <= (value := float(text)) <= high:
                return value
        except ValueError:
            pass
        raise ValueError(f"a number from {low:g} to {high:g}, with a decimal point")

    return parse


def whole(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if text.strip().isdecimal() and low <= int(text) <= high:
            return int(text)
        raise ValueError(f"a whole number from {low} to {high}")

    return parse


def _signals(text: str) -> frozenset[str]:
    names = frozenset(text.lower().replace(",", " ").split())
    if not names or not names <= set(SIGNAL_NAMES):
        raise ValueError(f"one or more of {', '.join(SIGNAL_NAMES)}")
    return names


STATE_DIR = Setting(
    "OWNERFACTOR_STATE_DIR", "/var/lib/ownerfactor", str, "The directory that holds the history."
)
INTERVAL = Setting(
    "OWNERFACTOR_INTERVAL", "60", whole(1, 300), "Seconds between samples, 1 to 300."
)
SIGNALS = Setting(
    "OWNERFACTOR_SIGNALS",
    " ".join(SIGNAL_NAMES),
    _signals,
    "The signals that may say the owner is present.",
)
INPUT_SECONDS = Setting(
    "OWNERFACTOR_INPUT_SECONDS",
    "300",
    whole(1, 86400),
    "The owner is present for this many seconds after the last input.",
)
LOAD_THRESHOLD = Setting(
    "OWNERFACTOR_LOAD_THRESHOLD",
    "0.5",
    number(0, 4096),
    "The owner is present while using more than this many cores.",
)
BUSY_FILE = Setting(
    "OWNERFACTOR_BUSY_FILE", "", str, "A file in which a VM's host says whether it is busy."
)
BUSY_MAX_AGE = Setting(
    "OWNERFACTOR_BUSY_MAX_AGE",
    "180",
    whole(1, 86400),
    "The busy file is stale after this many seconds without a rewrite.",
)
LOG_FILE = Setting(
    "OWNERFACTOR_LOG_FILE", "", str, "Where the sampler logs, in place of standard error."
)
ALL = (
    STATE_DIR,
    INTERVAL,
    SIGNALS,
    INPUT_SECONDS,
    LOAD_THRESHOLD,
    BUSY_FILE,
    BUSY_MAX_AGE,
    LOG_FILE,
)

# HTCondor's own knob, which says how long the collector's copy of a value must last.
USUAL_UPDATE_INTERVAL = 300


def update_interval(knobs: Mapping[str, str]) -> int | None:
    text = knobs.get("UPDATE_INTERVAL", "")
    return int(text) if text.isdecimal() else None
