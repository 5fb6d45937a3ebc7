"""The ad as gauges for node_exporter's textfile collector. An unknown value is left out."""

from collections.abc import Mapping
from typing import NamedTuple

from ownerfactor.attributes.catalog import WINDOW_DAYS
from ownerfactor.condor.classad import Plain
from ownerfactor.forecast.outlook import CHANCE_HOURS

_STATUSES = ("ok", "learning", "stale", "error")


class Gauge(NamedTuple):
    name: str
    help: str
    attributes: dict[str, str]  # by the labels of each series
    divisor: int = 1


def _by_window(stem: str, *days: int) -> dict[str, str]:
    return {f'{{window="{n}d"}}': f"{stem}{n}d" for n in days}


GAUGES = (
    Gauge("score", "OwnerFactor: 0 to 1, higher is better for jobs.", {"": "OwnerFactor"}),
    Gauge("free_ratio", "Free / observed time.", _by_window("OwnerFactor", *WINDOW_DAYS)),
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
    Gauge(
        "free_chance_ratio",
        "The chance of no owner and no shutdown for this long.",
        {f'{{horizon="{hours}h"}}': f"OwnerFreeChance{hours}h" for hours in CHANCE_HOURS},
    ),
    Gauge("spare_cores", "Cores the owner leaves unused for 4 hours.", {"": "OwnerSpareCpus"}),
    Gauge("sample_timestamp_seconds", "The time of the last sample.", {"": "OwnerSampleTime"}),
)


def textfile(ad: Mapping[str, Plain]) -> str:
    statuses = {f'{{status="{s}"}}': float(s == ad["OwnerFactorStatus"]) for s in _STATUSES}
    text = _family("status", "1 for the present OwnerFactorStatus.", statuses)
    for gauge in GAUGES:
        series = {
            labels: float(ad[name]) / gauge.divisor
            for labels, name in gauge.attributes.items()
            if name in ad
        }
        text += _family(gauge.name, gauge.help, series) if series else ""
    return text


def _family(name: str, meaning: str, series: dict[str, float]) -> str:
    name = f"ownerfactor_{name}"
    samples = "".join(f"{name}{labels} {value:.12g}\n" for labels, value in series.items())
    return f"# HELP {name} {meaning}\n# TYPE {name} gauge\n{samples}"
