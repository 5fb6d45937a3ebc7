"""The owner's controls after a plain setup, as real users. Histories are synthetic."""

import json
import re

import pytest

from tests.daemons.steps import STATE_DIR, recorded, set_up, wait_for_recording
from tests.daemons.test_mine import click, log_in, mine, refusal, start
from tests.sandbox import Pool, Sandbox, wait_for

CHOICES = "/var/lib/ownerfactor-choices"
# All that a local user can learn from our files, sockets and commands.
LOOK_AROUND = f"""
exec 2>&1
stat -c '%n %a %s %h %y %z' {CHOICES} {CHOICES}/choices.json /var/spool/ownerfactor/*
ls -A {CHOICES} {STATE_DIR}
cat {CHOICES}/choices.json {STATE_DIR}/disclosure.json
grep -o '00010000 .* /var/spool/ownerfactor/.*' /proc/net/unix | sort
grep -rilE 'paused|opted' /var/log/condor /var/lock/condor /var/spool/ownerfactor
ownerfactor status; ownerfactor status --json; ownerfactor doctor | grep -iE 'paused|opted'
ownerfactor import --from-system --dry-run | grep -iE 'paused|opted|left out'
ownerfactor mine opt-in; ownerfactor mine resume
ownerfactor sample --count=1 --interval=1 --state-dir=$HOME/own 2>/dev/null
ls $HOME/own/history.v1.rrd; rm -r $HOME/own
true
"""


@pytest.fixture
def pool():
    """Under systemd, with login records."""
    with Sandbox(booted=True, packages=("libpam-wtmpdb", "login", "wtmpdb")) as box:
        yield (pool := Pool(box))
        print(pool.logs())


def doctor(box):
    checks = json.loads(box.attempt("ownerfactor", "doctor", "--json").stdout)["checks"]
    return " ".join(check["detail"] for check in checks)


def logged_in_once(box, user, terminal):
    """A login at a text console that is long over, as the system's own tool records it."""
    script = """
import ctypes, sys
records, user, terminal = ctypes.CDLL("libwtmpdb.so.0"), *map(str.encode, sys.argv[1:])
at = ctypes.c_uint64(1_700_000_000_000_000)
assert records.wtmpdb_login(b"/var/log/wtmp.db", 3, user, at, terminal, b"", b"login", None) >= 0
"""
    box.run("python3", "-c", script, user, terminal)


def test_the_one_person_at_the_screen_is_the_owner_until_a_second_comes(pool):
    box = pool.box
    logged_in_once(box, "alice", "tty2")
    logged_in_once(box, "root", "tty1")
    logged_in_once(box, "bob", "pts/0")
    assert "Named alice as the owner" in start(pool)
    for again in ((), ("--exact",)):  # as an upgrade and the Ansible role run it
        assert set_up(pool, *again) == "unchanged\n"
    assert "no owner is named" not in doctor(box)
    (job,) = pool.submit()
    pool.wait_until(job, "running")
    assert "kept free of jobs until" in click(box, "ownerfactor-keep-free", "alice")
    pool.wait_until(job, "idle")
    mine(box, "keep-free off")
    page = click(box, "ownerfactor-report", "alice").removeprefix("opened ").strip()
    assert "The exact times" in box.read(page)
    box.shell("kill $(pgrep -u alice -f 'sh -c tra[p]')")  # as a logout does
    wait_for(lambda: not box.exists(page), "the page to be removed")
    assert "paused until" in mine(box, "pause 1h")

    log_in(box, "bob", "XDG_SEAT=seat0")
    wait_for(lambda: "no owner is named" in doctor(box), "the sampler to notice bob")
    assert "not named as an owner" in refusal(box, "show", "alice")
    for words in ("pause 1h", "erase --yes", "show --csv /home/bob/rows.csv"):
        assert "not named as an owner" in refusal(box, words, "bob")
    page = click(box, "ownerfactor-report", "bob").removeprefix("opened ").strip()
    for shown in (mine(box, "show", "bob"), box.read(page)):
        assert "Who can see what" in shown and "Administrators" in shown
        assert not re.search(r"\d\d:\d\d to |is paused|history runs", shown)
    assert "kept free of jobs until" in click(box, "ownerfactor-keep-free", "bob")

    box.run("loginctl", "terminate-user", "bob")
    assert "No owner is named" in set_up(pool)
    set_up(pool, "--owner=alice")
    assert "Recording is paused" in mine(box, "show")


def test_setup_names_nobody_where_it_cannot_be_sure_or_was_told_not_to(pool):
    box = pool.box
    assert "No owner is named" in set_up(pool)
    log_in(box, "alice", "XDG_SEAT=seat0")
    assert (
        "Would name alice as the owner"
        in box.attempt("ownerfactor", "setup", "execute", "--check").stdout
    )
    assert "No owner is named" in set_up(pool, "--owner=off")
    assert set_up(pool) == "unchanged\n"
    logged_in_once(box, "a-colleague-who-left", "tty3")
    assert "No owner is named" in set_up(pool, "--exact")
    box.shell("rm /var/log/wtmp.db")
    assert set_up(pool) == "unchanged\n"


def test_only_root_can_tell_that_the_owner_has_stopped_the_recording(pool):
    box = pool.box
    box.write(f"{CHOICES}/choices.json", '{"opted_out": false}', user="condor")  # as 0.2.0 left it
    pool.configure("OWNERFACTOR_SIGNALS = state input", "30-site.conf")
    start(pool, "--owner=alice")
    assert box.run("stat", "-c", "%a", CHOICES, f"{CHOICES}/choices.json") == "700\n600\n"

    def seen_by_bob():
        return box.run("sh", "-c", LOOK_AROUND, user="bob")

    usual = seen_by_bob()
    assert "ownerfactor/desk" in usual
    assert "/home/bob/own/history.v1.rrd\n" in usual
    for words, state in (("pause 1h", "paused"), ("opt-out", "opted out")):
        mine(box, words)
        assert seen_by_bob() == usual
        assert state in box.run("ownerfactor", "status") and state in doctor(box)
    changed = box.run("stat", "-c", "%y", STATE_DIR)
    wait_for(lambda: box.run("stat", "-c", "%y", STATE_DIR) != changed, "the directory to change")


def test_an_erase_holds_through_a_new_directory_the_logs_and_a_backup(pool):
    box = pool.box
    start(pool, "--owner=alice")
    box.run("ownerfactor", "backup", "-o", "/root/backup")
    hours = recorded(box)["owner"]
    assert f"Moved the history in {STATE_DIR}" in set_up(pool, "--state-dir=/srv/new")
    assert box.shell(f"find {STATE_DIR} -name '*.v1.*' -o -name '*.cache'") == ""
    assert set_up(pool) == "unchanged\n"
    assert "Moved the history in /srv/new" in set_up(pool, "--state-dir=off")
    assert recorded(box)["owner"] == pytest.approx(hours)

    box.run("ownerfactor", "restore", "/root/backup", "--state-dir=/srv/spare")
    mine(box, "erase --yes")
    for command in ("restore /root/backup", "restore /root/backup --state-dir=/srv/new"):
        assert "Left out 28 days" in box.run("ownerfactor", *command.split())
    assert "the owner erased" in box.run("ownerfactor", "import", "--from-system")
    set_up(pool, "--state-dir=/srv/spare")
    set_up(pool, "--state-dir=off")
    wait_for_recording(box, "slots_seen")
    assert recorded(box)["owner"] == 0 and recorded(box)["free"] < 600

    mine(box, "opt-out")
    for command in ("restore /root/backup", "import --from-system --state-dir=/srv/other"):
        assert "has opted out" in box.attempt("ownerfactor", *command.split()).stderr
