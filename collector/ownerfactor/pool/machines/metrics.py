"""The health of whole pools, as gauges for node_exporter's textfile collector.

There are only counts. Prometheus keeps what it is given, and even the times at which a named
machine is up, or a small pool has idle cores, would tell when people are at work.
"""

from collections import Counter
from collections.abc import Callable

from ownerfactor.base.metrics import Textfile
from ownerfactor.base.words import printable
from ownerfactor.pool.machines.results import TROUBLES, Comparison, PoolMachine

# Any machine can advertise any version, and each one costs Prometheus a series.
_MOST_VERSIONS = 20
_LONGEST_VERSION = 40


def pool_textfile(result: Comparison) -> str:
    pools = {printable(pool.name): pool for pool in result.pools}
    answered = {name: pool.machines for name, pool in pools.items() if pool.summary}

    def counted(wanted: Callable[[PoolMachine], bool]) -> dict[tuple[str, ...], float]:
        return {(name,): sum(map(wanted, found)) for name, found in answered.items()}

    def split(count: Callable[[list[PoolMachine]], dict[str, int]]) -> dict[tuple[str, ...], float]:
        return {
            (name, value): number
            for name, found in answered.items()
            for value, number in count(found).items()
        }

    file, by_pool = Textfile("ownerfactor_pool"), ["pool"]
    file.add("up", "1 if the collector answered.", by_pool, {(n,): n in answered for n in pools})
    file.add("timestamp_seconds", "When it was asked.", by_pool, {(n,): result.time for n in pools})
    file.add("machines", "Machines that the collector knows.", by_pool, counted(lambda _: True))
    learning = counted(lambda machine: machine.status == "learning")
    file.add("learning_machines", "Machines with under a week of history.", by_pool, learning)
    troubled, versions = split(_by_trouble), split(_by_version)
    file.add("troubled_machines", "Machines that need attention.", ["pool", "cause"], troubled)
    file.add("version_machines", "Machines by their release.", ["pool", "version"], versions)
    return file.text()


def _by_trouble(machines: list[PoolMachine]) -> dict[str, int]:
    """The number of machines with each trouble. Zeros are included, so that an alert can end."""
    counts = Counter(machine.trouble for machine in machines)
    return {cause.replace(" ", "_"): counts[cause] for cause in TROUBLES}


def _by_version(machines: list[PoolMachine]) -> dict[str, int]:
    versions = [
        printable(machine.version or "unknown")[:_LONGEST_VERSION]
        for machine in machines
        if machine.trouble != "not installed"
    ]
    common = dict(Counter(versions).most_common(_MOST_VERSIONS))
    return Counter(version if version in common else "other" for version in versions)
