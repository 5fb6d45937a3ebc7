"""Ranking machines and comparing pools."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from ownerfactor.base.errors import ProgramError, ProgramMissing
from ownerfactor.model.job_length import DEFAULT_HOURS
from ownerfactor.model.ranking import chance_from_score
from ownerfactor.pool.machines.ads import SlotAd, own_pool, query_pool
from ownerfactor.pool.machines.results import KEPT_FREE, Comparison, Pool, PoolMachine, Summary

# A busy startd or collector can be this much behind with nothing wrong.
_LATE_SECONDS = 60


def compare_pools(names: Sequence[str], hours: float, timeout: float) -> Comparison:
    """The named pools, best first, or else this machine's own. They are asked side by side."""

    def ask(name: str | None) -> Pool:
        label = name or own_pool()
        try:
            ads = query_pool(name, hours, timeout)
        except ProgramMissing:
            raise
        except ProgramError as error:
            return Pool(label, str(error), None, [])
        machines = rank_machines(ads, int(time.time()), hours)
        return Pool(label, None, summarise(machines), machines)

    wanted: list[str | None] = [*dict.fromkeys(names)] or [None]
    with ThreadPoolExecutor(len(wanted)) as threads:
        pools = sorted(threads.map(ask, wanted), key=_pool_merit, reverse=True)
    return Comparison(int(time.time()), hours, pools)


def rank_machines(
    ads: Iterable[SlotAd], now: int, hours: float = DEFAULT_HOURS
) -> list[PoolMachine]:
    slots_by_host = defaultdict(list)
    for ad in ads:
        slots_by_host[ad.machine.lower()].append(ad)
    machines = [_machine(slots_by_host[host], now) for host in sorted(slots_by_host)]
    return sorted(machines, key=partial(_machine_merit, hours), reverse=True)


def summarise(machines: list[PoolMachine]) -> Summary:
    def total(values: Iterable[float | None]) -> float | None:
        known = [value for value in values if value is not None]
        return round(sum(known), 2) if known or not machines else None

    return Summary(
        machines=len(machines),
        forecast_machines=sum(m.chance is not None for m in machines),
        expected_cpus=total(m.expected_cpus for m in machines),
        unknown_cpus=sum(m.idle_cpus for m in machines if m.chance is None),
        cpus=sum(m.cpus for m in machines),
        idle_cpus=sum(m.idle_cpus for m in machines),
        load=total(m.load for m in machines),
        owner_load=total(m.owner_load for m in machines),
        free_memory_mib=sum(m.free_memory_mib for m in machines),
        free_swap_mib=total(m.free_swap_mib for m in machines),
        oldest_update_time=min(filter(None, (m.update_time for m in machines)), default=None),
        next_update_time=max(filter(None, (m.next_update_time for m in machines)), default=None),
    )


def _machine(slots: list[SlotAd], now: int) -> PoolMachine:
    """A machine from its slots. Cores and memory are summed, and the rest comes from one slot."""
    current = [slot for slot in slots if not slot.hibernating and not _is_late(slot, now)]
    ad = min(current or slots, key=_caution)
    if not current:  # What it last said of the moment no longer holds.
        ad = ad._replace(chance=None, owner_present=None, kept_free=None)
        ad = ad._replace(load=None, owner_load=None, free_swap_mib=None)
    idle = [slot for slot in current if (slot.idle_cpus or 0) > 0]
    idle_cpus = sum(_whole(slot.idle_cpus) or 0 for slot in idle)
    chance = _share(ad.chance)
    heard, lag = _heard(ad, now), _whole(ad.sample_lag)
    return PoolMachine(
        name=ad.machine,
        status=ad.status,
        trouble=_trouble(ad, now),
        owner_choice=KEPT_FREE if ad.kept_free else None,
        hibernating=bool(ad.hibernating),
        private=bool(ad.private),
        version=ad.version,
        chance=chance,
        # A private machine advertises a fixed score, which says nothing about its owner.
        owner_factor=None if ad.private else _share(ad.owner_factor),
        owner_present=None if ad.owner_present is None else bool(ad.owner_present),
        cpus=sum(_whole(slot.cpus) or 0 for slot in slots),
        idle_cpus=idle_cpus,
        expected_cpus=None if chance is None else round(chance * idle_cpus, 4),
        load=_amount(ad.load),
        owner_load=_amount(ad.owner_load),
        free_memory_mib=sum(_whole(slot.idle_memory_mib) or 0 for slot in idle),
        free_swap_mib=_whole(ad.free_swap_mib),
        update_time=heard,
        sample_time=None if heard is None or lag is None else heard - lag,
        next_update_time=_due(ad, now),
    )


def _heard(ad: SlotAd, now: int) -> int | None:
    heard = _whole(ad.heard)
    return heard and min(heard, now)  # The collector's clock may be ahead of ours.


def _due(ad: SlotAd, now: int) -> int | None:
    heard, interval = _heard(ad, now), _whole(ad.update_interval)
    return heard + interval if heard and interval and not ad.hibernating else None


def _is_late(ad: SlotAd, now: int) -> bool:
    return now - (_due(ad, now) or now) > _LATE_SECONDS


def _trouble(ad: SlotAd, now: int) -> str | None:
    if _is_late(ad, now):
        return "late"
    if ad.status == "stale" and not ad.hibernating:  # A sleeping machine takes no samples.
        return "stopped"
    if ad.owner_visible == 0:
        return "blind"
    if ad.status == "error":
        return "error"
    return "not installed" if ad.owner_factor is None else None


def _caution(ad: SlotAd) -> tuple[float, bool, float]:
    """Orders a host's slots. It has one owner, so the least hopeful forecast is believed."""
    chance = _share(ad.chance)
    return math.inf if chance is None else chance, ad.status is None, -(ad.heard or 0)


def _machine_merit(hours: float, machine: PoolMachine) -> tuple[float, int]:
    """The order in which `setup manager` has the negotiator fill machines."""
    if machine.is_silent:  # It can take no job, so it comes last.
        return -1, machine.hibernating
    if machine.chance is not None:
        return machine.chance, machine.idle_cpus
    return chance_from_score(hours, machine.owner_factor), machine.idle_cpus


def _pool_merit(pool: Pool) -> tuple[float, int]:
    summary = pool.summary
    return (summary.expected_cpus or 0, summary.idle_cpus) if summary else (-1, 0)


def _share(value: float | None) -> float | None:
    return round(value, 4) if value is not None and 0 <= value <= 1 else None


def _amount(value: float | None) -> float | None:
    """The value, if a real machine could have it. One false ad must not spoil a sum."""
    return value if value is not None and 0 <= value < 1e10 else None


def _whole(value: float | None) -> int | None:
    return None if value is None or _amount(value) is None else int(value)
