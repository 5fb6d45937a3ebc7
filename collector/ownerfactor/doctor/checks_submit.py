"""The check that an access point learns how long jobs run."""

import time
from pathlib import Path

from ownerfactor.condor.knobs import read_knobs
from ownerfactor.doctor.checks import Finding, Host
from ownerfactor.install.submit import SUBMIT_FILE, lists_without_us
from ownerfactor.lengths.learn import LONGEST_REST, last_pass
from ownerfactor.lengths.memory import SUBMIT_DIR
from ownerfactor.words import duration

_SETUP_SUBMIT = "sudo ownerfactor setup submit"


def needs_setup_submit(host: Host) -> str | None:
    if "SCHEDD" not in host.listed("DAEMON_LIST"):
        return "no schedd runs here"
    return None if SUBMIT_DIR.knob in host.knobs else "setup submit has not been run here"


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
    age = time.time() - last.time - last.seconds
    if age > 2 * LONGEST_REST:
        fix = "see that HTCondor runs, and what `sudo ownerfactor learn` says"
        return Finding("fail", f"the last pass was {duration(age)} ago", fix)
    if last.faults:
        return Finding("fail", "; ".join(last.faults), "mend that; the next pass catches up")
    return Finding("ok", f"job lengths were last revised {duration(max(age, 0))} ago")
