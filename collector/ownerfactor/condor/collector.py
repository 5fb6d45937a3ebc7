"""Asking a pool's collector about its slots. This needs only READ access."""

import math
import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ownerfactor.errors import ProgramError
from ownerfactor.programs import run_program

# A partitionable slot accounts for its dynamic slots. Backfill slots lend the same cores again.
_EACH_CORE_ONCE = "DynamicSlot =!= true && BackfillSlot =!= true"
_TAKES_JOBS = '(State == "Unclaimed" || State == "Backfill") && Offline =!= true && Start =!= false'
# What the day-and-night policy would still let in. As in that policy's START, the lent cores fill
# slot 1, then slot 2 and so on.
_STILL_LENT = (
    "ifThenElse(PartitionableSlot =?= true, OwnerLentCpus - SlotID * TotalSlotCpus + Cpus, "
    "ifThenElse(SlotID * Cpus <= OwnerLentCpus, Cpus, 0))"
)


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
    """None is this machine's own pool. Raises ProgramError."""
    where = ["-pool", pool] if pool else []
    rows = evaluate(slot_columns(hours), [*where, "-constraint", _EACH_CORE_ONCE], timeout)
    return [
        SlotAd(machine, _text(status), _text(version), *map(number, numbers))
        for machine, status, version, *numbers in rows
    ]


def own_pool() -> str:
    return run_program("condor_config_val", "COLLECTOR_HOST").strip()


def evaluate(
    columns: Sequence[str], options: Sequence[str], timeout: float
) -> Iterator[tuple[str, ...]]:
    """Each slot's values as text, from `condor_status` with those options."""
    # Strings come unquoted and may hold any character, so the separator must be unguessable.
    separator = f"|{os.urandom(6).hex()}|"
    formats = [word for column in columns for word in ("-format", f"%v{separator}", column)]
    try:
        reply = run_program("condor_status", *options, *formats, timeout=timeout, most_mib=500)
    except ProgramError as error:  # The cause comes first, and then paragraphs of general advice.
        raise type(error)(re.sub(" (Error: Couldn't|Extra Info:).*", "", str(error))) from None
    *cells, _ = reply.split(separator)
    return zip(*(cells[start :: len(columns)] for start in range(len(columns))), strict=True)


def _text(cell: str) -> str | None:
    return None if cell == "undefined" else cell


def number(text: str) -> float | None:
    """None for undefined, error and whatever else is no finite number."""
    try:
        value = float(text)
    except ValueError:
        return None
    return value if math.isfinite(value) else None
