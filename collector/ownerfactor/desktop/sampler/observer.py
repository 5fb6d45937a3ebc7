"""One look at the machine: every source is read, and the signals vote."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from ownerfactor.base.errors import Blind
from ownerfactor.base.levels import DOZING, OFF, Levels
from ownerfactor.desktop.machine import Machine
from ownerfactor.desktop.sampler_state import Signal
from ownerfactor.desktop.sources import SIGNALS, SOURCES
from ownerfactor.desktop.sources.source import Reading, SharedLookups, Source


class Observation(NamedTuple):
    levels: Levels
    signals: dict[str, Signal]
    faults: dict[str, str]  # by source
    notes: dict[str, str]  # by source
    while_off: Levels = OFF  # for any sleep or shutdown since the last sample


class Observer:
    def __init__(
        self, machine: Machine, knobs: Mapping[str, str], notes: Mapping[str, str] = {}
    ) -> None:
        self._signals = SIGNALS.read(knobs)
        self.shared = SharedLookups(machine, knobs)
        self._sources = [
            kind(self.shared) for kind in SOURCES if kind.is_wanted(knobs, self._signals)
        ]
        for source in self._sources:
            source.note = notes.get(source.name, "")
            with suppress(Exception):  # The first read will say what is wrong.
                source.open()

    def observe(self) -> Observation:
        self.shared.look_again()
        readings: dict[Source, Reading] = {}
        faults: dict[Source, str] = {}
        for source in self._sources:
            try:
                readings[source] = source.read()
            except Blind as reason:
                faults[source] = str(reason)
            except Exception as error:  # One failing source, however it fails, costs no other.
                faults[source] = f"{type(error).__name__}: {error}"
        signals = self._vote(readings, faults)
        presence = _presence(signals, may_be_free=not any(source.essential for source in faults))
        return Observation(
            Levels(**{presence: 1.0}, **_measurements(readings, faults)),
            signals,
            {source.name: why for source, why in faults.items()},
            {source.name: source.note for source in self._sources if source.note},
            DOZING if any(reading.dozed for reading in readings.values()) else OFF,
        )

    def close(self) -> None:
        for source in self._sources:
            source.close()

    def _vote(
        self, readings: Mapping[Source, Reading], faults: Mapping[Source, str]
    ) -> dict[str, Signal]:
        """Each signal's vote: that of its first source, unless another of them sees the owner."""
        signals: dict[str, Signal] = {}
        for source in self._sources:
            vote = Signal(None, faults[source]) if source in faults else readings[source].vote
            counts = vote and (vote.vote or source.signal not in signals)
            if vote and counts and source.signal in self._signals:
                signals[source.signal] = vote
        return signals


def _presence(signals: Mapping[str, Signal], may_be_free: bool) -> str:
    votes = [signal.vote for signal in signals.values()]
    return "owner" if True in votes else "free" if False in votes and may_be_free else "unknown"


def _measurements(
    readings: Mapping[Source, Reading], faults: Mapping[Source, str]
) -> dict[str, float]:
    """The sources' levels added up. A sum that lacks a blind source's part is left out."""
    incomplete = {source.measures for source in faults}
    levels: dict[str, float] = defaultdict(float)
    for source, reading in readings.items():
        if source.measures not in incomplete:
            for column, level in reading.levels.items():
                levels[column] += level
    return levels
