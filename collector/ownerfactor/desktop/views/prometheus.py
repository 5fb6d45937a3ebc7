"""A desktop's health and long-term scores, as gauges for node_exporter's textfile collector.

Prometheus keeps every reading, so nothing is here that follows the owner's coming and going: no
chance, no spare cores, and no mean over less than a week. An unknown value is left out.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ownerfactor.base.metrics import Textfile
from ownerfactor.condor.classad import Plain, plain
from ownerfactor.desktop.ad.assess import assess
from ownerfactor.desktop.sampler_state import is_visible, read_sampler_state

_STATUSES = ("ok", "learning", "stale", "error")


class Gauge(NamedTuple):
    name: str
    help: str
    attribute: str
    windows: tuple[str, ...] = ()  # if it has any, each follows the attribute's name
    divisor: int = 1

    def attributes(self) -> dict[tuple[str, ...], str]:
        """The attribute behind each series, by the values of its labels."""
        if not self.windows:
            return {(): self.attribute}
        return {(window,): self.attribute + window for window in self.windows}


GAUGES = (
    Gauge("score", "OwnerFactor: 0 to 1, higher is better for jobs.", "OwnerFactor"),
    Gauge("free_ratio", "Free / observed time.", "OwnerFactor", ("7d", "30d", "365d")),
    Gauge("coverage_ratio", "Observed time / the window.", "OwnerCoverage", ("30d",)),
    Gauge(
        "owner_state_ratio",
        "Time with a slot in Owner state / time the startd answered.",
        "OwnerStatePercent",
        ("30d",),
        divisor=100,
    ),
    Gauge(
        "suspended_ratio",
        "Time with a job suspended / time the startd answered.",
        "OwnerSuspendedPercent",
        ("30d",),
        divisor=100,
    ),
    Gauge("mean_owner_load_cores", "Mean owner load.", "OwnerLoad", ("7d", "30d")),
    Gauge("sample_timestamp_seconds", "The time of the last sample.", "OwnerSampleTime"),
    Gauge("owner_visible", "1 if an owner at the desk would be seen.", "OwnerVisible"),
)


def machine_textfile(state_dir: Path) -> str:
    """Of the live values it has only OwnerVisible, which is the same whoever is there."""
    sampler = read_sampler_state(state_dir)
    visible = is_visible(sampler.faults, sampler.notes) if sampler else None
    return _textfile(plain(assess(state_dir) | {"OwnerVisible": visible}))


def _textfile(ad: Mapping[str, Plain]) -> str:
    file = Textfile()
    release = {(str(ad["OwnerFactorVersion"]),): 1}
    file.add("build_info", "Always 1; the label names the release.", ["version"], release)
    statuses = {(status,): status == ad["OwnerFactorStatus"] for status in _STATUSES}
    file.add("status", "1 for the present OwnerFactorStatus.", ["status"], statuses)
    for gauge in GAUGES:
        series = {
            which: float(ad[name]) / gauge.divisor
            for which, name in gauge.attributes().items()
            if name in ad
        }
        file.add(gauge.name, gauge.help, ["window"] if gauge.windows else [], series)
    return file.text()
