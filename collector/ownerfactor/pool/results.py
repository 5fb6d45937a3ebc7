"""What `pool` finds. The fields are those of its JSON, which docs/which-pool.md describes."""

from typing import Any, NamedTuple

# Why a machine needs attention, most urgent first, with what that means and what to do.
TROUBLES = {
    "late": "the collector has not heard from it in time; see whether it is up and can be reached",
    "stopped": "its sampler has stopped; run `sudo ownerfactor doctor` there",
    "blind": "its sampler cannot see the owner; run `sudo ownerfactor doctor` there",
    "error": "its history cannot be used; run `sudo ownerfactor doctor` there",
    "not installed": "it advertises no OwnerFactor; run `sudo ownerfactor setup execute` there",
}

# What an owner can choose with `ownerfactor mine`. None of it is a fault.
UNRECORDED = {
    "opted out": "its owner has chosen not to be recorded, so it ranks last; this is no fault",
    "paused": "its owner has paused the recording, so it ranks last; this is no fault",
}
KEPT_FREE = "kept free"
CHOICES = UNRECORDED | {KEPT_FREE: "its owner has asked for no jobs for a while; this is no fault"}


class PoolMachine(NamedTuple):
    name: str
    status: str | None
    trouble: str | None  # one of TROUBLES
    owner_choice: str | None  # one of CHOICES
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

    def held_back(self) -> dict[str, list[PoolMachine]]:
        """The machines whose owners have made a choice, by that choice."""
        groups = {name: [m for m in self.machines if m.owner_choice == name] for name in CHOICES}
        return {choice: machines for choice, machines in groups.items() if machines}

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
