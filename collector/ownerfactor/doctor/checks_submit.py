"""The checks of an access point: jobs can be submitted, get a length, and do not wait for us."""

import time
from pathlib import Path

from ownerfactor.condor.knobs import read_knobs
from ownerfactor.doctor.checks import Finding, Host
from ownerfactor.doctor.refusals import refused_for_their_chance
from ownerfactor.install.submit import SUBMIT_FILE, lists_without_us
from ownerfactor.install.trial import try_submission
from ownerfactor.lengths.learn import LONGEST_REST, last_pass
from ownerfactor.lengths.memory import SUBMIT_DIR
from ownerfactor.words import count, duration

_SETUP_SUBMIT = "sudo ownerfactor setup submit"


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
