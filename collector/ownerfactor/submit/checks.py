"""The checks of an access point: jobs can be submitted, get a length, and do not wait for us."""

import time
from pathlib import Path

from ownerfactor.admin.checks import Check, Finding, Host
from ownerfactor.base.errors import ProgramError
from ownerfactor.base.words import count, duration
from ownerfactor.condor.knobs import read_knobs
from ownerfactor.submit.learn import LONGEST_REST, last_pass
from ownerfactor.submit.memory import SUBMIT_DIR
from ownerfactor.submit.setup import SUBMIT_FILE, lists_without_us
from ownerfactor.submit.trial import try_submission

_SETUP_SUBMIT = "sudo ownerfactor setup submit"

_MOST_JOBS, _MOST_SLOTS = 200, 500
_IDLE_SLOT = 'State == "Unclaimed" && Cpus > 0 && Offline =!= true && OwnerFactor =!= undefined'


def needs_schedd(host: Host) -> str | None:
    return None if "SCHEDD" in host.listed("DAEMON_LIST") else "no schedd runs here"


def needs_setup_submit(host: Host) -> str | None:
    is_set_up = SUBMIT_DIR.knob in host.knobs
    return needs_schedd(host) or (None if is_set_up else "setup submit has not been run here")


def submission(_: Host) -> Finding:
    tried = try_submission()
    if tried.works is None:
        return Finding("unknown", tried.detail, "run this as a user who may submit jobs")
    if not tried.works:
        return Finding("fail", tried.detail, f"{_SETUP_SUBMIT}, which undoes itself if it fails")
    return Finding("ok", tried.detail)


def waiting_jobs(_: Host) -> Finding:
    if not (refusals := refused_for_their_chance()):
        return Finding("ok", "no job waits beside an idle machine because of its chance there")
    jobs, (job, slot) = count(len(refusals), "job"), next(iter(refusals.items()))
    return Finding(
        "warn",
        f"idle machines refuse {jobs} for too low a chance, as {slot} does job {job}",
        "if they should not wait, on those machines: sudo ownerfactor setup execute "
        "--min-chance off",
    )


def job_lengths(_: Host) -> Finding:
    knobs = read_knobs("SCHEDD")
    for knob in lists_without_us(knobs):
        fix = f"set it in a file that is read before {SUBMIT_FILE}"
        return Finding("fail", f"{knob} is set anew without ownerfactor", fix)
    folder = Path(SUBMIT_DIR.read(knobs))
    if not folder.is_dir():
        return Finding("fail", f"there is no {folder}", _SETUP_SUBMIT)
    if not (last := last_pass(folder)):
        return Finding("warn", "nothing has been learned yet", "start HTCondor, or wait a minute")
    age = time.time() - last.time
    if age > 2 * LONGEST_REST:
        fix = "see that HTCondor runs, and what `sudo ownerfactor learn` says"
        return Finding("fail", f"the last pass was {duration(age)} ago", fix)
    if last.faults:
        return Finding("fail", "; ".join(last.faults), "mend that; the next pass catches up")
    return Finding("ok", f"job lengths were last revised {duration(max(age, 0))} ago")


def refused_for_their_chance() -> dict[str, str]:
    """The oldest jobs that idle slots refuse only for their chance, by id, each with one slot."""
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


CHECKS = {
    "submission": Check(submission, needs_setup_submit),
    "job-lengths": Check(job_lengths, needs_setup_submit),
    "waiting-jobs": Check(waiting_jobs, needs_schedd),
}
