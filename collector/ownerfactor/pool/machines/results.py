"""What `pool` finds. The fields are those of its JSON, which docs/which-pool.md describes."""

from typing import Any, NamedTuple

# Why a machine needs attention, most urgent first, with what that means and what to do.
TROUBLES = {
    "late": "its ad is overdue, so its cores are not counted; see whether it is up",
    "stopped": "its sampler has stopped; run `sudo ownerfactor doctor` there",
    "blind": "its sampler cannot see the owner; run `sudo ownerfactor doctor` there",
    "error": "its history cannot be used; run `sudo ownerfactor doctor` there",
    "not installed": "it advertises no OwnerFactor; run `sudo ownerfactor setup execute` there",
}

KEPT_FREE = "kept free"
HIBERNATING = "hibernating"
# Why a machine takes no jobs now, with nothing wrong.
RESTS = {
    KEPT_FREE: "its owner has asked for no jobs for a while; this is no fault",
    HIBERNATING: "HTCondor put it to sleep, so its cores are not counted; this is no fault",
}


class PoolMachine(NamedTuple):
    name: str
    status: str | None
    trouble: str | None  # one of TROUBLES
    owner_choice: str | None  # KEPT_FREE
    hibernating: bool
    private: bool
    version: str | None
    chance: float | None
    owner_factor: float | None
    owner_present: bool | None
    cpus: int
    idle_cpus: int
    expected_cpus: float | None
    load: float | None
    owner_load: float | None
    free_memory_mib: int
    free_swap_mib: int | None
    update_time: int | None
    sample_time: int | None
    next_update_time: int | None

    @property
    def rest(self) -> str | None:
        """One of RESTS."""
        return HIBERNATING if self.hibernating else self.owner_choice

    @property
    def is_silent(self) -> bool:
        """Whether its ad is too old to say anything of the present."""
        return self.hibernating or self.trouble == "late"


class Summary(NamedTuple):
    machines: int
    forecast_machines: int
    expected_cpus: float | None
    unknown_cpus: int
    cpus: int
    idle_cpus: int
    load: float | None
    owner_load: float | None
    free_memory_mib: int
    free_swap_mib: float | None
    oldest_update_time: int | None
    next_update_time: int | None


class Pool(NamedTuple):
    name: str
    error: str | None
    summary: Summary | None  # None if it did not answer
    machines: list[PoolMachine]

    def troubled(self) -> dict[str, list[PoolMachine]]:
        """The machines that need attention, by cause."""
        groups = {cause: [m for m in self.machines if m.trouble == cause] for cause in TROUBLES}
        return {cause: machines for cause, machines in groups.items() if machines}

    def resting(self) -> dict[str, list[PoolMachine]]:
        """The machines that take no jobs though nothing is wrong, by cause."""
        groups = {cause: [m for m in self.machines if m.rest == cause] for cause in RESTS}
        return {cause: machines for cause, machines in groups.items() if machines}

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {
            "summary": self.summary and self.summary._asdict(),
            "machines": [machine._asdict() for machine in self.machines],
        }


class Comparison(NamedTuple):
    time: int
    hours: float
    pools: list[Pool]

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"pools": [pool.as_json() for pool in self.pools]}
