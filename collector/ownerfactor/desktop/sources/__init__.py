"""Everything that the sampler looks at."""

from collections.abc import Mapping
from typing import Any

from ownerfactor.base.settings import BadSetting, Setting
from ownerfactor.desktop.sources.busy_file import BUSY_FILE, BusySource
from ownerfactor.desktop.sources.desk import DeskSource
from ownerfactor.desktop.sources.hibernation import HibernationSource
from ownerfactor.desktop.sources.load import LoadSource
from ownerfactor.desktop.sources.memory import MemorySource
from ownerfactor.desktop.sources.remote import RemoteSource
from ownerfactor.desktop.sources.slots import SlotSource
from ownerfactor.desktop.sources.source import Source
from ownerfactor.desktop.sources.startd_input import StartdInputSource
from ownerfactor.desktop.sources.terminals import TerminalSource

SOURCES: tuple[type[Source], ...] = (
    DeskSource,
    StartdInputSource,
    TerminalSource,
    RemoteSource,
    LoadSource,
    SlotSource,
    BusySource,
    MemorySource,
    HibernationSource,
)

SIGNAL_NAMES = tuple(dict.fromkeys(source.signal for source in SOURCES if source.signal))


def _signals(text: str) -> frozenset[str]:
    names = frozenset(text.lower().replace(",", " ").split())
    if not names or not names <= set(SIGNAL_NAMES):
        raise ValueError(f"one or more of {', '.join(SIGNAL_NAMES)}")
    return names


SIGNALS = Setting(
    "OWNERFACTOR_SIGNALS",
    " ".join(SIGNAL_NAMES),
    _signals,
    "The signals that may say the owner is present.",
)
SETTINGS: tuple[Setting[Any], ...] = (
    SIGNALS,
    *dict.fromkeys(setting for source in SOURCES for setting in source.settings),
)


def check(knobs: Mapping[str, str]) -> None:
    """Raise BadSetting for a value that is wrong, or that leaves nothing to see the owner with."""
    for setting in SETTINGS:
        setting.read(knobs)
    signals = SIGNALS.read(knobs)
    if not any(source.signal in signals and source.is_wanted(knobs, signals) for source in SOURCES):
        raise BadSetting(SIGNALS.knob, f"leaves no signal, since {BUSY_FILE.knob} is not set")
