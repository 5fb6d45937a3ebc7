"""One look at the machine: every source is read, and the signals vote."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import psutil

from ownerfactor.condor.startd import Startd
from ownerfactor.errors import Blind
from ownerfactor.history.sampler_state import Signal
from ownerfactor.levels import Levels
from ownerfactor.machine import Machine
from ownerfactor.settings import SIGNAL_NAMES
from ownerfactor.sources.busy_file import BusyFile, Host
from ownerfactor.sources.config import Config
from ownerfactor.sources.input import desk_input, terminal_input
from ownerfactor.sources.load import Load, LoadSource
from ownerfactor.sources.slots import idle_times, owner_state, slot_levels

T = TypeVar("T")

SOURCES = ("startd", "load", "busy", "input", "terminals", "memory")


class Observation(NamedTuple):
    levels: Levels
    signals: dict[str, Signal]
    faults: dict[str, str]  # by source
    load_method: str


class Observer:
    def __init__(self, machine: Machine, config: Config) -> None:
        self._machine = machine
        self._config = config
        self._startd = Startd(config.startd_address_file)
        self._load = LoadSource(machine, config)
        self._busy_file = BusyFile(
            machine, config.busy_file, config.busy_max_age, config.load_threshold
        )
        _attempt({}, "load", self._load.read)  # the first reading only sets the meters

    def observe(self) -> Observation:
        config = self._config
        faults: dict[str, str] = {}
        load = _attempt(faults, "load", self._load.read)
        slots = _attempt(faults, "startd", self._startd.slots) or []
        memory = _attempt(faults, "memory", self._memory_mib)
        host = _attempt(faults, "busy", self._busy_file.read) if "busy" in config.signals else None

        votes: dict[str, Signal | None] = {
            "load": load and _load_signal(load, config.load_threshold),
            "busy": host and _host_signal(host),
        }
        if "input" in config.signals:
            within = self._machine, config.input_seconds
            idle = idle_times(slots, config.longest_real_idle)
            desk = _attempt(faults, "input", lambda: desk_input(*within, idle))
            users = self._load.job_users
            typing = _attempt(faults, "terminals", lambda: terminal_input(*within, users))
            votes["input"] = typing or desk
        votes["state"] = (
            owner_state(slots, config.has_owner_policy) if slots else Signal(None, faults["startd"])
        )
        signals = {
            name: votes[name] or Signal(None, faults[name])
            for name in SIGNAL_NAMES
            if name in config.signals
        }

        levels = {_presence(signals): 1.0, **(slot_levels(slots) if slots else {})}
        if load and "busy" not in faults:  # a guest's own load says little without its host's
            owner_load = load.owner + (host.load or 0 if host else 0)
            levels |= {"load_seen": 1.0, "owner_load": owner_load}
            levels |= {"condor_load": load.condor, "cores": float(load.cores)}
        if memory is not None:
            levels |= {"memory_seen": 1.0, "memory_mib": memory}
        return Observation(Levels(**levels), signals, faults, load.method if load else "")

    def _memory_mib(self) -> float:
        psutil.PROCFS_PATH = str(self._machine.proc)
        return float(psutil.virtual_memory().available >> 20)


def _attempt(faults: dict[str, str], source: str, read: Callable[[], T]) -> T | None:
    """One failing source, however it fails, costs no other reading."""
    try:
        return read()
    except Blind as reason:
        faults[source] = str(reason)
    except Exception as error:
        faults[source] = f"{type(error).__name__}: {error}"
    return None


def _presence(signals: dict[str, Signal]) -> str:
    votes = {name: signal.vote for name, signal in signals.items()}
    if True in votes.values():
        return "owner"
    # Inside a VM, no other signal can see the host's owner.
    return "free" if False in votes.values() and votes.get("busy", False) is False else "unknown"


def _load_signal(load: Load, threshold: float) -> Signal:
    present = load.owner > threshold
    apart = f", with HTCondor's told apart by its {load.method}" if load.method else ""
    side = "over" if present else "at most"
    return Signal(present, f"owner load is {side} {threshold:g} cores{apart}")


def _host_signal(host: Host) -> Signal:
    return Signal(host.busy, f"the host says that it is {'busy' if host.busy else 'idle'}")
