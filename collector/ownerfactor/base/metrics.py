"""Gauges for node_exporter's textfile collector."""

from collections.abc import Mapping, Sequence
from typing import Any

from prometheus_client import CollectorRegistry, Gauge, generate_latest


class Textfile:
    def __init__(self, prefix: str = "ownerfactor") -> None:
        self._prefix, self._registry = prefix, CollectorRegistry()

    def add(
        self,
        name: str,
        meaning: str,
        labels: Sequence[str],
        series: Mapping[Any, float],
    ) -> None:
        """One gauge, with a value for each set of its labels' values. With none it is left out."""
        if series:
            gauge = Gauge(f"{self._prefix}_{name}", meaning, labels, registry=self._registry)
            for which, value in series.items():
                (gauge.labels(*which) if labels else gauge).set(value)

    def text(self) -> str:
        return generate_latest(self._registry).decode()
