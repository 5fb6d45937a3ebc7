"""The central manager's check of what the pool's machines advertise."""

from ownerfactor.condor.collector import evaluate
from ownerfactor.condor.job_length import DEFAULT_HOURS
from ownerfactor.doctor.checks import Finding, Host
from ownerfactor.doctor.checks_config import (
    MACHINE_RANK_FIX,
    WHY_NOT_MACHINE_RANK,
    our_attribute_in,
)
from ownerfactor.pool.compare import compare_pools
from ownerfactor.pool.table import some_of, trouble_lines

_TIMEOUT = 30


def machines(host: Host) -> Finding:
    (pool,) = compare_pools([], DEFAULT_HOURS, _TIMEOUT).pools
    if pool.error:
        return Finding("fail", pool.error, "check that the collector is running")
    ranks = evaluate(
        ["Machine", "unparse(Rank)"], ["-constraint", "DynamicSlot =!= true"], _TIMEOUT
    )
    if evicting := {name for name, rank in ranks if our_attribute_in(rank)}:
        return Finding(
            "fail",
            f"the startd's RANK uses our score on {some_of(evicting)}, {WHY_NOT_MACHINE_RANK}",
            f"take it out there, {MACHINE_RANK_FIX}",
        )
    # A private or unrecorded machine advertises a fixed score, which `pool` leaves out.
    scored = sum(
        m.owner_factor is not None or m.private or bool(m.owner_choice) for m in pool.machines
    )
    count = f"{scored} of {len(pool.machines)} machines advertise OwnerFactor"
    if not scored:
        return Finding("warn", count, "on each desktop: sudo ownerfactor setup execute")
    if troubles := list(trouble_lines(pool)):
        return Finding("warn", "; ".join([count, *troubles]), "`ownerfactor pool` lists them all")
    return Finding("ok", count)
