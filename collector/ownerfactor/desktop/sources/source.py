"""What every source is. A new one is a subclass in a file of its own, and a line in SOURCES."""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

from ownerfactor.base.settings import Setting, whole
from ownerfactor.desktop.sampler_state import Signal
from ownerfactor.desktop.sources.surroundings import Surroundings

INPUT_SECONDS = Setting(
    "OWNERFACTOR_INPUT_SECONDS",
    "300",
    whole(1, 86400),
    "The owner is present for this many seconds after the last input.",
)
# Devices are stamped as they appear, so an idle time that reaches back to the boot shows no input.
BOOTING_SECONDS = 90


class Reading(NamedTuple):
    levels: Mapping[str, float] = {}  # by column of Levels; those of all sources add up
    vote: Signal | None = None
    dozed: bool = False  # if the machine has slept since the last sample, HTCondor made it


class Source:
    name: ClassVar[str]  # in the log, and among the faults of `status`
    advice: ClassVar[str]  # what doctor says to do when it is blind
    settings: ClassVar[tuple[Setting[Any], ...]] = ()
    signal: ClassVar[str | None] = None  # the one of OWNERFACTOR_SIGNALS that it votes in
    measures: ClassVar[str | None] = None  # its levels count only while this *_seen column does
    essential: ClassVar[bool] = False  # while it is blind, no other source can make time free

    def __init__(self, around: Surroundings) -> None:
        self.around = around
        self.note = ""  # for doctor and the cron; it outlasts a restart

    @classmethod
    def is_wanted(cls, knobs: Mapping[str, str], signals: frozenset[str]) -> bool:
        return cls.measures is not None or cls.signal in signals

    def open(self) -> None:
        """Called once, before the first sample. `read` is called even if this raises."""

    def read(self) -> Reading:
        """Raises Blind to say why there is no reading."""
        raise NotImplementedError

    def close(self) -> None:
        """Give back whatever `open` or `read` took."""
