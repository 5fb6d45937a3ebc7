"""Finding the waiting jobs that an idle machine would take, but for their chance on it."""

from ownerfactor.errors import ProgramError

_MOST_JOBS, _MOST_SLOTS = 200, 500
_IDLE_SLOT = 'State == "Unclaimed" && Cpus > 0 && Offline =!= true && OwnerFactor =!= undefined'


def refused_for_their_chance() -> dict[str, str]:
    """By the id of each of the oldest jobs that no idle slot takes, one slot that could."""
    import htcondor2

    try:
        jobs = htcondor2.Schedd().query("JobStatus == 1", limit=_MOST_JOBS)
        slots = htcondor2.Collector().query(htcondor2.AdType.Startd, _IDLE_SLOT) if jobs else []
    except Exception as error:  # The bindings of each version raise classes of their own.
        raise ProgramError(f"the queue or the pool cannot be read: {error}") from None
    slots = slots[:_MOST_SLOTS]
    for job in jobs:
        job["OwnerMinChance"] = 0  # The gate of `setup submit` opens by itself within minutes.
    refused = [job for job in jobs if not any(map(job.symmetricMatch, slots))]
    for slot in slots:
        slot["OwnerFreeChance"] = slot["OwnerFinishChance"] = 1.0
    return {
        f"{job['ClusterId']}.{job['ProcId']}": slot["Name"]
        for job in refused
        if (slot := next(filter(job.symmetricMatch, slots), None))
    }
