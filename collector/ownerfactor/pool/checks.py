"""The doctor's checks of the whole pool: the negotiator's ranks, and the machines' ads."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from ownerfactor.admin import dropins
from ownerfactor.admin.checks import (
    MACHINE_RANK_FIX,
    WHY_NOT_MACHINE_RANK,
    Check,
    Finding,
    Host,
    needs_condor,
    our_attribute_in,
)
from ownerfactor.base.errors import ProgramError
from ownerfactor.base.programs import run_program
from ownerfactor.base.words import some_of
from ownerfactor.condor.classad import Value, render
from ownerfactor.condor.collector import evaluate
from ownerfactor.condor.knobs import read_knobs, read_origins
from ownerfactor.model.catalog import ATTRIBUTES
from ownerfactor.model.job_length import DEFAULT_HOURS
from ownerfactor.pool.machines.compare import compare_pools
from ownerfactor.pool.machines.table import trouble_lines
from ownerfactor.pool.setup import MANAGER_FILE, NEGOTIATOR_KNOBS, RANK

_BEFORE, _AFTER, _DEPTH_FIRST = NEGOTIATOR_KNOBS
_SETUP_MANAGER = "sudo ownerfactor setup manager"
# A small machine. The slots on which ranks are tried are multiples of it.
_SIZES = {
    "Cpus": 2,
    "TotalCpus": 2,
    "TotalSlotCpus": 2,
    "Memory": 4096,
    "TotalMemory": 4096,
    "TotalSlotMemory": 4096,
    "Disk": 10**8,
    "KFlops": 10**6,
    "Mips": 10**4,
    "SlotID": 1,
    "KeyboardIdle": 3600,
}
_TIMEOUT = 30


class _Ranks(NamedTuple):
    """The negotiator's own ranks, which count before and after a job's Rank."""

    before_job: str
    after_job: str
    depth_first: bool


def negotiator(host: Host) -> Finding:
    try:
        running = _running_ranks()
    except ProgramError as error:
        if not host.is_manager:
            return Finding("skip", f"run doctor on the central manager, since {error}")
        return Finding("fail", f"the negotiator does not answer: {error}", "start HTCondor")
    if not host.is_manager:
        found = _judge(running, set_by_site={})
        return found._replace(fix=found.fix and f"on the central manager: {found.fix}")

    site = dropins.set_by_site(read_origins("NEGOTIATOR"), MANAGER_FILE)
    found = _judge(running, site)
    written = _ranks_in(read_knobs("NEGOTIATOR"))
    if found.fix and written != running and _judge(written, site).detail != found.detail:
        return found._replace(fix="its configuration has changed since: sudo condor_reconfig")
    return found


def _running_ranks() -> _Ranks:
    """The ranks in force, from the pool's negotiator itself. This needs only READ access."""
    replies = {
        knob: run_program("condor_config_val", "-negotiator", knob).strip()
        for knob in NEGOTIATOR_KNOBS
    }
    return _ranks_in({knob: text for knob, text in replies.items() if text != "Not defined"})


def _ranks_in(knobs: Mapping[str, str]) -> _Ranks:
    before, after, depth_first = (knobs.get(knob) or "0" for knob in NEGOTIATOR_KNOBS)
    return _Ranks(before, after, depth_first.lower() in ("true", "1"))


def _judge(ranks: _Ranks, set_by_site: dict[str, str]) -> Finding:
    """What the ranks do to made-up slots. Sites write ranks in too many ways to read them."""

    def fix(knob: str, edit: str) -> str:
        if knob in set_by_site:
            return f"{edit} at {set_by_site[knob]}; or delete that line and run: {_SETUP_MANAGER}"
        return _SETUP_MANAGER

    before = _margins(ranks.before_job)
    if before is None:
        return _not_judged(_BEFORE)
    if min(before) < 0:
        return Finding(
            "fail",
            f"{_BEFORE} can put a much-used machine first, and no job's Rank can change that",
            fix(_BEFORE, "take out the terms that tell free slots apart, such as Cpus and Memory,"),
        )
    if min(before) == 0:
        after = _margins(ranks.after_job)
        if after is None:
            return _not_judged(_AFTER)
        if min(after) <= 0:
            return Finding(
                "warn",
                f"{_AFTER} does not prefer seldom-used machines, so only a job's own Rank does",
                fix(_AFTER, f"make ($({RANK.knob})) its largest term"),
            )
    if not ranks.depth_first:
        return Finding(
            "warn",
            f"{_DEPTH_FIRST} is off, so jobs spread out before the best machine is full",
            fix(_DEPTH_FIRST, "set it to true"),
        )
    return Finding("ok", "the negotiator prefers seldom-used machines, large or small")


def _margins(rank: str) -> list[float] | None:
    """By how much a seldom-used slot beats a much-used one, with each as the larger in turn."""
    trials = [_slot(0.9, 8), _slot(0.1, 1), _slot(0.9, 1), _slot(0.1, 8)]
    values = [value for slot in trials if (value := _rank_of(slot, rank)) is not None]
    return [values[0] - values[1], values[2] - values[3]] if len(values) == len(trials) else None


def _rank_of(slot: Mapping[str, Value], rank: str) -> float | None:
    """What HTCondor makes of the rank in this slot's ad. None if that is no number."""
    import classad2
    import htcondor2  # noqa: F401 - Only this import teaches ClassAds MY and HTCondor's functions.

    try:
        ad = classad2.parseOne(f"{render(slot)}Tried = real({rank})", classad2.ParserType.Old)
        value = ad.eval("Tried")
    except Exception:  # The bindings of each version raise classes of their own.
        return None
    return value if isinstance(value, float) and math.isfinite(value) else None


def _slot(score: float, size: int) -> dict[str, Value]:
    return {
        **{name: score for name, attribute in ATTRIBUTES.items() if attribute.unit == "0 to 1"},
        **{name: size * amount for name, amount in _SIZES.items()},
        **{"State": "Unclaimed", "Rank": 0.0, "LoadAvg": 0.0, "PartitionableSlot": True},
    }


def _not_judged(knob: str) -> Finding:
    return Finding(
        "warn",
        f"{knob} depends on the job or on this site's own attributes, so it was not tried",
        "see that it does not tell free slots apart by more than their OwnerFactor does",
    )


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


def _needs_manager(host: Host) -> str | None:
    return needs_condor(host) or (None if host.is_manager else "this is not the central manager")


NEGOTIATOR_CHECKS = {"negotiator": Check(negotiator)}
MACHINE_CHECKS = {"machines": Check(machines, _needs_manager)}
