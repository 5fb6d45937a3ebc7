"""Logs that a real startd and real logins wrote, against what the sampler saw meanwhile."""

import csv
import json
import time
from collections import Counter

import pytest

from ownerfactor.base.levels import HOUR
from ownerfactor.logs.times import parse_time
from tests.daemons.steps import STATE_DIR, set_up, wait_for_recording
from tests.logs.test_logins import MEANING, WEEK, T
from tests.sandbox import Owner, Pool, Sandbox, wait_for

VISIT = 40
# For each of the two edges: the startd's UPDATE_INTERVAL of 5, and a sample on a busy machine.
DELAY = 2 * (5 + 2)
LOG_IN = f"""
import os, pty, time
child, keyboard = pty.fork()
if not child:
    # A text console, since a login in a terminal window proves nothing about free time.
    os.system(f"touch /dev/tty5; mount --bind {{os.ttyname(0)}} /dev/tty5")
    os.dup2(os.open("/dev/tty5", os.O_RDWR), 0)
    os.execvp("login", ["login", "-f", "alice"])
leaves = time.time() + {VISIT}
while time.time() < leaves:
    os.write(keyboard, b"\\n")
    time.sleep(1)
os.write(keyboard, b"exit\\n")
os.waitpid(child, 0)
"""
# The sandbox has no console, and a login on a pty does not show that local logins are recorded.
AT_THE_CONSOLE = """
import sqlite3
with sqlite3.connect("/var/log/wtmp.db") as logins:
    logins.execute("UPDATE wtmp SET TTY = 'tty1' WHERE TTY LIKE '%pts/%'")
"""


@pytest.fixture
def pool():
    with Sandbox(booted=True, packages=("libpam-wtmpdb", "login", "wtmpdb")) as box:
        yield (pool := Pool(box))
        print(pool.logs())


def seconds_by_minute(box, state_dir, column):
    export = box.run("ownerfactor", "export", "--format=json", f"--state-dir={state_dir}")
    seconds = Counter()
    for row in json.loads(export)["rows"]:
        start, end = (parse_time(row[edge], None) for edge in ("start", "end"))
        seen = row["slots_seen"] if column.startswith("slot") else 1
        seconds[start // 60] += (row[column] or 0) * (seen or 0) * (end - start)
    return seconds


def test_imports_agree_with_the_sampler(pool):
    box = pool.box
    owner = Owner(pool, cores=2)
    pool.configure("use POLICY:DESKTOP\nMAX_STARTD_LOG = 4000\nMAX_NUM_STARTD_LOG = 20")
    pool.start()
    set_up(pool)
    wait_for_recording(box, "free", 5)
    (job,) = pool.submit()
    wait_for_recording(box, "slot_busy", 8)

    box.write("/tmp/log_in.py", LOG_IN)
    owner.touch_keyboard()
    box.run("systemd-run", "--wait", "python3", "/tmp/log_in.py")
    owner.leave()
    wait_for_recording(box, "free", 20)
    pool.remove(job)
    wait_for(lambda: len(pool.direct_ads("Name")) == 1, "the job's slot to go")
    box.run("systemctl", "stop", "ownerfactor")
    # Each log ends, and only then does it tell that the time since its last change was free.
    box.run("systemctl", "stop", "condor")
    box.run("python3", "-c", AT_THE_CONSOLE)
    box.run("cp", "/var/log/wtmp.db", "/tmp/open.db")
    box.run("wtmpdb", "shutdown")

    box.shell("last -F | gzip >/tmp/last.gz")
    presence = ("free", "owner")
    for file, columns in {
        "/var/log/condor/StartLog": (*presence, "slot_busy", "slot_suspended", "slot_owner"),
        "/var/log/wtmp.db": presence,
        "/tmp/last.gz": presence,
    }.items():
        state_dir = box.run("mktemp", "-d").strip()
        said = box.run("ownerfactor", "import", file, f"--state-dir={state_dir}")
        assert ("StartLog.2" in said) == ("StartLog" in file), "its rotated files are read too"
        for column in columns:
            sampled, imported = (seconds_by_minute(box, d, column) for d in (STATE_DIR, state_dir))
            missed, extra = (sampled - imported).total(), (imported - sampled).total()
            print(f"{file} {column}: {sampled.total():.0f} s, less {missed:.0f}, plus {extra:.0f}")
            assert sampled.total() > DELAY > missed
            # The logs also have the free time from before the sampler began.
            assert column == "free" or extra < DELAY
        assert "alice" not in box.shell(f"zcat -f {state_dir}/* | tr -cd a-z") + said

    # This machine is still up, so the time since the logout is free too.
    box.run("cp", "/tmp/open.db", "/var/log/wtmp.db")
    before = box.run("ownerfactor", "export")
    dry = box.run("ownerfactor", "import", "--from-system", "--dry-run")
    assert [line.split()[0] for line in dry.splitlines()] == ["StartLog", "logins", "Nothing"]
    assert box.run("ownerfactor", "export") == before
    started = time.time()
    box.run("ownerfactor", "import", "--from-system")
    *_, (_, _, end, state) = intervals(box, STATE_DIR)
    assert state == "free" and parse_time(end, None) >= int(started)
    assert box.run("find", STATE_DIR, "!", "-user", "condor") == ""

    # Debian 13's `last` reads databases only. The records of this older format are synthetic.
    box.write("/tmp/wtmp", b"".join(WEEK))
    box.run("ownerfactor", "import", "/tmp/wtmp", "--state-dir=/tmp/old")
    assert [
        (*((parse_time(edge, None) - T) / HOUR for edge in edges), state)
        for _, *edges, state in intervals(box, "/tmp/old")
    ] == MEANING


def intervals(box, state_dir):
    export = box.run("ownerfactor", "export", "--format=intervals", f"--state-dir={state_dir}")
    return list(csv.reader(export.splitlines()))[1:]
