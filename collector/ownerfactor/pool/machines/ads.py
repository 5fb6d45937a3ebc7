"""What `pool` asks a collector about its slots. This needs only READ access."""

from typing import NamedTuple

from ownerfactor.base.programs import run_program
from ownerfactor.condor.collector import evaluate, number
from ownerfactor.condor.slot_levels import cores_before

# A partitionable slot accounts for its dynamic slots. Backfill slots lend the same cores again.
_EACH_CORE_ONCE = "DynamicSlot =!= true && BackfillSlot =!= true"
_TAKES_JOBS = '(State == "Unclaimed" || State == "Backfill") && Offline =!= true && Start =!= false'
# What a policy that lends only some cores would still let in. A static slot is lent whole or not.
_LEFT = f"OwnerLentCpus - {cores_before()}"
_STILL_LENT = f"ifThenElse(PartitionableSlot =?= true || {_LEFT} >= Cpus, {_LEFT}, 0)"


class SlotAd(NamedTuple):
    """A static or partitionable slot. None is what its ad lacks, or what has expired."""

    machine: str
    status: str | None
    version: str | None
    cpus: float | None
    idle_cpus: float | None
    idle_memory_mib: float | None
    chance: float | None
    owner_factor: float | None
    owner_present: float | None  # 1 or 0
    owner_visible: float | None  # 1 or 0
    owner_load: float | None
    load: float | None
    free_swap_mib: float | None
    heard: float | None  # when the collector got the ad, by the collector's clock
    sample_lag: float | None  # how old the last sample was then, by the machine's clock
    update_interval: float | None
    hibernating: float | None  # 1 or 0
    kept_free: float | None  # 1 or 0
    private: float | None  # 1 or 0


def slot_columns(hours: float) -> tuple[str, ...]:
    """What HTCondor evaluates for each of SlotAd's fields, for a job of that length."""
    return (
        "Machine ?: Name",
        "OwnerFactorStatus",
        "OwnerFactorVersion",
        "TotalSlotCpus ?: Cpus",
        f"ifThenElse({_TAKES_JOBS} && Memory > 0, min({{Cpus, {_STILL_LENT} ?: Cpus}}), 0)",
        "Memory",
        # condor_status ignores -target, so there is no job to take the length from.
        f"evalInEachContext(OwnerFreeChance, {{[OwnerJobHours = {hours:f}]}})[0]",
        "OwnerFactor",
        "int(OwnerPresent)",
        "int(OwnerVisible)",
        "OwnerLoad",
        "TotalLoadAvg",
        # On Linux the startd adds all of the RAM to the free swap, and stops counting at 2 TiB.
        'ifThenElse(OpSys == "LINUX" && TotalVirtualMemory < 2147483647, '
        "TotalVirtualMemory / 1024 - DetectedMemory, undefined)",
        "LastHeardFrom",
        "MyCurrentTime - OwnerSampleTime",
        "OwnerUpdateInterval",
        "int(Offline)",
        "int(OwnerKeepFree)",
        "int(OwnerFactorPrivate)",
    )


def query_pool(pool: str | None, hours: float, timeout: float) -> list[SlotAd]:
    """The slots of a pool, or with None of this machine's own. Raises ProgramError."""
    where = ["-pool", pool] if pool else []
    rows = evaluate(slot_columns(hours), [*where, "-constraint", _EACH_CORE_ONCE], timeout)
    return [
        SlotAd(machine, _text(status), _text(version), *map(number, numbers))
        for machine, status, version, *numbers in rows
    ]


def own_pool() -> str:
    return run_program("condor_config_val", "COLLECTOR_HOST").strip()


def _text(cell: str) -> str | None:
    return None if cell == "undefined" else cell
