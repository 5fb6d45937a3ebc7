"""What the pool may be told about a history, under a pause, an opt-out or `--private`."""

import json
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ownerfactor.base.files import overwrite, read_json
from ownerfactor.condor.classad import Value
from ownerfactor.desktop.ad.chances import FINISH_CHANCE, FREE_CHANCE
from ownerfactor.model.score import NEUTRAL

_FILE = "disclosure.json"
_SECONDS_TO_RESUME = 600

_HARMLESS = (
    *("OwnerFactorStatus", "OwnerFactorVersion", "OwnerJobHours", "OwnerVisible"),
    *("OwnerSampleInterval", "OwnerSampleTime", "OwnerUpdateInterval", "OwnerNews"),
    *("OwnerKeepFree", "OwnerMayStay", "OwnerNeedsMemory"),
)
_FOR_POLICIES = ("OwnerHostBusy", "OwnerLoad", "OwnerSpareCpus")
_POLICY_KNOBS = ("START", "SUSPEND", "CONTINUE", "PREEMPT", "OWNERLENTCPUS")


class Disclosure(NamedTuple):
    stopped: str = ""  # "paused" or "opted out"
    resumes: int = 0  # when a pause ends
    private: bool = False
    for_policies: tuple[str, ...] = ()  # attributes that are advertised even so

    def stopped_at(self, now: int) -> str:
        """Why nothing is recorded, or "". A pause long overdue means a dead sampler: no reason."""
        return "" if 0 < self.resumes < now - _SECONDS_TO_RESUME else self.stopped


def read_disclosure(state_dir: Path) -> Disclosure:
    """A damaged file counts as `--private`, until the next sample writes it anew."""
    path = f"{state_dir}/{_FILE}"
    return read_json(path, _disclosure_from, if_damaged=Disclosure(private=True)) or Disclosure()


def _disclosure_from(saved: Any) -> Disclosure:
    stopped, resumes, private, names = saved
    return Disclosure(str(stopped), int(resumes), bool(private), tuple(map(str, names)))


def write_disclosure(state_dir: Path, disclosure: Disclosure) -> None:
    if disclosure != read_disclosure(state_dir):
        overwrite(state_dir / _FILE, json.dumps(disclosure).encode())


def read_by_policies(knobs: Mapping[str, str]) -> tuple[str, ...]:
    """The attributes that this startd's policy reads, which `--private` must not hide."""
    policy = " ".join(knobs.get(knob, "") for knob in _POLICY_KNOBS).lower()
    return tuple(name for name in _FOR_POLICIES if re.search(rf"\b{name.lower()}\b", policy))


def private_part(values: Mapping[str, Value], by_policies: Collection[str]) -> dict[str, Value]:
    """Those of the values that are advertised under `--private`."""
    return {
        name: value
        for name, value in values.items()
        if name in (*_HARMLESS, *by_policies) or name.startswith((FREE_CHANCE, FINISH_CHANCE))
    } | {"OwnerFactorPrivate": True}


def private_ad(values: Mapping[str, Value], by_policies: Collection[str]) -> dict[str, Value]:
    """The cron's ad under `--private`."""
    is_fault = values["OwnerFactorStatus"] in ("stale", "error")
    return private_part(values, by_policies) | {
        "OwnerFactor": NEUTRAL,
        "OwnerFactorReason": values["OwnerFactorReason"] if is_fault else "the details are private",
    }
