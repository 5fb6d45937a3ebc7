"""Steps that the tests of setup and the policies share. All histories here are synthetic."""

import json
import tempfile
import time
from pathlib import Path

from ownerfactor.base.levels import DAY, FREE, HOUR, MINUTE, OWNER, Span
from ownerfactor.desktop.history.store import merge_history
from tests.sandbox import stays, wait_for

STATE_DIR = "/var/lib/ownerfactor"
EVERY_DAY = "mon,tue,wed,thu,fri,sat,sun"
# Long enough for three negotiation cycles, in which a job that could start would.
CYCLES = 7
# A job that the startd refuses a reused claim counts as running for a moment.
HAS_STARTED = "JobStatus == 2 && time() - EnteredCurrentStatus > 3"
# On 23.9, stock or not, a suspended job that dies the instant it is vacated can stay suspended
# for ever: see docs/doctor.md. This one takes a moment, as a job that tidies up does.
UNTIL_TOLD = """
trap 'sleep 2; trap - TERM; kill $$' TERM
until test -e /home/alice/finish; do sleep 1; done
"""
# A forecast depends on the weekday and hour at which the test runs. These hold at every one, for
# an owner who is due in 3 hours. With 2 hours to go, the first does not.
SAFE_FOR_AN_HOUR = "OwnerFreeChance1h > 0.9"
POOR_FOR_4_HOURS = "OwnerFreeChance <= 0.3"
# A start that moved would lose as much unknown time as the sampler adds.
_TOTALS_FROM = int(time.time()) - 40 * DAY
_TOTALS = """
import json, pathlib, sys
from ownerfactor.desktop.history.reader import read_history
with read_history(pathlib.Path(sys.argv[1])) as history:
    print(json.dumps(history.totals(int(sys.argv[2]), history.end)._asdict()))
"""


def set_up(pool, *options):
    return pool.box.run("ownerfactor", "setup", "execute", "--interval=1", *options)


def give_history(box, levels_at, state_dir=STATE_DIR, days=28):
    """`levels_at(days ago, hours after this time of day)` fills each 5 minutes up to now."""
    now, step = int(time.time()), 5 * MINUTE
    spans = [
        Span(start, start + step, levels_at(-((start - now) // DAY), (start - now) % DAY / HOUR))
        for start in range(now - days * DAY, now, step)
    ]
    with tempfile.TemporaryDirectory() as folder:
        merge_history(Path(folder), spans)
        box.copy_in(folder, state_dir, user="condor")


def owner_between(first_hour, last_hour):
    """For `give_history`: the same visit every day."""
    return lambda _, hour: OWNER if first_hour <= hour < last_hour else FREE


def hours_from_now(first, last):
    """A value for --day-hours. Sandboxes keep UTC."""
    times = (time.gmtime(time.time() + hours * HOUR) for hours in (first, last))
    return "-".join(time.strftime("%H:%M", moment) for moment in times)


def recorded(box):
    """Level times seconds over the whole history, by column."""
    done = box.attempt("python", "-c", _TOTALS, STATE_DIR, _TOTALS_FROM, user="condor")
    return json.loads(done.stdout) if done.returncode == 0 else {}


def sampler_state(box):
    """The sampler rewrites the file in place, so two readings must agree."""
    text, earlier = "", None
    while text != earlier:
        text, earlier = box.attempt("cat", f"{STATE_DIR}/sampler.json").stdout, text
    return json.loads(text) if text.strip() else {"signals": {}, "faults": {}, "notes": {}}


def wait_for_recording(box, column, seconds=2):
    """Until that column has grown by so many more seconds."""
    before = wait_for(lambda: recorded(box), "a history")[column]
    wait_for(lambda: recorded(box).get(column, 0) >= before + seconds, f"{column} to be recorded")


def wait_for_value(pool, expression, value=True):
    wait_for(lambda: pool.ads(expression)[:1] == [{expression: value}], f"{expression} = {value}")


def stays_waiting(pool, job):
    """It does not start, and our refusal does not make the machine look owned."""

    def refused_quietly():
        ads = pool.direct_ads("OwnerNow", "DynamicSlot")
        owned = [ad for ad in ads if ad["OwnerNow"] is not False and not ad["DynamicSlot"]]
        return ads and not owned and pool.state(job) == "idle"

    stays(refused_quietly, f"job {job} waits, with no slot owned", CYCLES)


def stays_running(pool, *jobs, seconds=4):
    def first_run_goes_on():
        now = pool.jobs("NumShadowStarts")
        return all(now[job] == {"state": "running", "NumShadowStarts": 1} for job in jobs)

    stays(first_run_goes_on, f"jobs {jobs} run undisturbed", seconds)


def pids(box, pattern):
    return box.attempt("pgrep", "-f", pattern).stdout.split()


def samplers(box):
    """Not the children in which they rebuild the archive, which have the same command line."""
    rows = (line.split(None, 2) for line in box.run("ps", "-eo", "pid,ppid,args").splitlines())
    parents = {pid: parent for pid, parent, command in rows if "ownerfactor sample" in command}
    return [pid for pid, parent in parents.items() if parent not in parents]
