"""Everything that the sampler looks at."""

from typing import Any

from ownerfactor.settings import Setting
from ownerfactor.sources.busy_file import BusySource
from ownerfactor.sources.desk import DeskSource
from ownerfactor.sources.load import LoadSource
from ownerfactor.sources.memory import MemorySource
from ownerfactor.sources.slots import SlotSource
from ownerfactor.sources.source import Source
from ownerfactor.sources.terminals import TerminalSource

SOURCES: tuple[type[Source], ...] = (
    DeskSource,
    TerminalSource,
    LoadSource,
    SlotSource,
    BusySource,
    MemorySource,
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
