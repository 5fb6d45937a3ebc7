"""What a setting is, and those that belong to no one source or policy."""

import re
from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.levels import DAY, HOUR, MINUTE, WEEK

T = TypeVar("T")

_UNITS = {
    name: seconds
    for seconds, names in {
        1: "s sec secs second seconds",
        MINUTE: "m min mins minute minutes",
        HOUR: "h hr hrs hour hours",
        DAY: "d day days",
        WEEK: "w week weeks",
        30 * DAY: "month months",
        365 * DAY: "y year years",
    }.items()
    for name in names.split()
}
_PART_OF_A_LENGTH = r"([0-9]{1,9}(?:\.[0-9]{1,9})?) *([a-z]+) *"


class BadSetting(OwnerFactorError):
    def __init__(self, knob: str, complaint: str) -> None:
        super().__init__(f"{knob} {complaint}")
        self.knob = knob


class Setting(Generic[T]):
    """A knob in HTCondor's configuration. `parse` raises ValueError saying what it wants."""

    def __init__(
        self, knob: str, default: str, parse: Callable[[str], T], meaning: str, metavar: str = ""
    ) -> None:
        self.knob = knob
        self.default = default
        self.parse = parse
        self.meaning = meaning
        self.metavar = metavar  # what stands for its value, where it is an option

    def read(self, knobs: Mapping[str, str]) -> T:
        text = knobs.get(self.knob) or self.default
        try:
            return self.parse(text)
        except ValueError as wanted:
            raise BadSetting(self.knob, f"is {text!r}, but must be {wanted}") from None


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


def length(low: str, high: str) -> Callable[[str], int]:
    """A parser of lengths such as 90m, 1h30m or 2 days, between two such. It gives seconds."""

    def parse(text: str) -> int:
        if _seconds(low) <= (seconds := _seconds(text)) <= _seconds(high):
            return seconds
        raise ValueError(
            f"a length from {low} to {high}, with a unit: s, m (minutes), h, d, w or y"
        )

    return parse


def _seconds(text: str) -> int:
    """A length in seconds, or -1 if the text is no length."""
    text = text.strip().lower()
    parts = re.findall(_PART_OF_A_LENGTH, text)
    if re.fullmatch(f"(?:{_PART_OF_A_LENGTH})+", text) and all(unit in _UNITS for _, unit in parts):
        return round(sum(float(amount) * _UNITS[unit] for amount, unit in parts))
    return 0 if text == "0" else -1


def optional(parse: Callable[[str], T]) -> Callable[[str], T | None]:
    def parse_unless_empty(text: str) -> T | None:
        # Python also reads 1_0 and other scripts' digits, which a ClassAd would misread.
        return parse(text if text.isascii() and "_" not in text else "?") if text else None

    return parse_unless_empty


def switch(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise ValueError("true or false")
    return text.lower() == "true"


STATE_DIR = Setting(
    "OWNERFACTOR_STATE_DIR",
    "/var/lib/ownerfactor",
    str,
    "The directory that holds the history.",
    metavar="DIR",
)
INTERVAL = Setting(
    "OWNERFACTOR_INTERVAL", "60", whole(1, 300), "Seconds between samples, 1 to 300.", metavar="S"
)
LOG_FILE = Setting(
    "OWNERFACTOR_LOG_FILE", "", str, "Where the sampler logs, in place of standard error."
)
CRON_PERIOD = Setting(
    "OWNERFACTOR_CRON_PERIOD",
    "300",
    whole(1, 3600),
    "Run the cron every this many seconds. If unset, it runs hourly, and within 300 s of any news.",
)
KEEP = Setting(
    "OWNERFACTOR_KEEP",
    "2y",
    length("1d", "2y"),
    "How long the history is kept, such as 8w or 90d.",
    metavar="LENGTH",
)
PRIVATE = Setting(
    "OWNERFACTOR_PRIVATE", "false", switch, "Advertise only the chances that matching needs."
)
ALL: tuple[Setting[Any], ...] = (STATE_DIR, INTERVAL, LOG_FILE, CRON_PERIOD, KEEP, PRIVATE)

# HTCondor's own knob, which says how long the collector's copy of a value must last.
USUAL_UPDATE_INTERVAL = 300


def update_interval(knobs: Mapping[str, str]) -> int | None:
    text = knobs.get("UPDATE_INTERVAL", "")
    return int(text) if text.isdecimal() else None


def forecast_lasts(cron_period: int, update_interval: int | None) -> int:
    """For how many seconds an advertised chance holds, if nothing renews it."""
    return 3 * cron_period + (update_interval or USUAL_UPDATE_INTERVAL)
