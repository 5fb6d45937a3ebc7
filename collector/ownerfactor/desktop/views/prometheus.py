"""A desktop's health and long-term scores, as gauges for node_exporter's textfile collector.

Prometheus keeps every reading, so nothing is here that follows the owner's coming and going: no
chance, no spare cores, and no mean over less than a week. An unknown value is left out.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ownerfactor.base.metrics import family, labels
from ownerfactor.condor.classad import Plain, plain
from ownerfactor.desktop.ad.assess import assess
from ownerfactor.desktop.sampler_state import is_visible, read_sampler_state

_STATUSES = ("ok", "learning", "stale", "error")


class Gauge(NamedTuple):
    name: str
    help: str
    attributes: dict[str, str]  # by the labels of each series
    divisor: int = 1


def _by_window(stem: str, *days: int) -> dict[str, str]:
    return {labels(window=f"{n}d"): f"{stem}{n}d" for n in days}


GAUGES = (
    Gauge("score", "OwnerFactor: 0 to 1, higher is better for jobs.", {"": "OwnerFactor"}),
    Gauge("free_ratio", "Free / observed time.", _by_window("OwnerFactor", 7, 30, 365)),
    Gauge("coverage_ratio", "Observed time / the window.", _by_window("OwnerCoverage", 30)),
    Gauge(
        "owner_state_ratio",
        "Time with a slot in Owner state / time the startd answered.",
        _by_window("OwnerStatePercent", 30),
        divisor=100,
    ),
    Gauge(
        "suspended_ratio",
        "Time with a job suspended / time the startd answered.",
        _by_window("OwnerSuspendedPercent", 30),
        divisor=100,
    ),
    Gauge("mean_owner_load_cores", "Mean owner load.", _by_window("OwnerLoad", 7, 30)),
    Gauge("sample_timestamp_seconds", "The time of the last sample.", {"": "OwnerSampleTime"}),
    Gauge("owner_visible", "1 if an owner at the desk would be seen.", {"": "OwnerVisible"}),
)


def machine_textfile(state_dir: Path) -> str:
    """Of the live values it has only OwnerVisible, which is the same whoever is there."""
    sampler = read_sampler_state(state_dir)
    visible = is_visible(sampler.faults, sampler.notes) if sampler else None
    return _textfile(plain(assess(state_dir) | {"OwnerVisible": visible}))


def _textfile(ad: Mapping[str, Plain]) -> str:
    statuses = {labels(status=s): float(s == ad["OwnerFactorStatus"]) for s in _STATUSES}
    release = {labels(version=str(ad["OwnerFactorVersion"])): 1}
    text = family("build_info", "Always 1; the label names the release.", release)
    text += family("status", "1 for the present OwnerFactorStatus.", statuses)
    for gauge in GAUGES:
        series = {
            which: float(ad[name]) / gauge.divisor
            for which, name in gauge.attributes.items()
            if name in ad
        }
        text += family(gauge.name, gauge.help, series)
    return text
