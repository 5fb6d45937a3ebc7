"""Whatever lies in the state directory, and whoever runs the command."""

import json
import os
import pwd
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import classad2
import pytest

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.files import as_user_of
from ownerfactor.base.levels import DAY, FREE, OWNER, Levels, Span
from ownerfactor.cli import main
from ownerfactor.desktop.history import aside
from ownerfactor.desktop.history.directory import STATE_FILES, Files
from ownerfactor.desktop.history.reader import read_history
from ownerfactor.desktop.history.sampler_lock import only_sampler, sampler_running
from ownerfactor.desktop.history.snapshot import as_backup
from ownerfactor.desktop.history.store import merge_history
from ownerfactor.desktop.sampler_state import read_sampler_state
from tests.desktop.history.helpers import totals

SECRET = b"for root alone"


def ten_days():
    """Up to this minute: after five, a history is stale."""
    now = int(time.time()) // 60 * 60
    return [Span(now - 10 * DAY, now - DAY, FREE), Span(now - DAY, now, OWNER)]


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


def cron(state_dir, **options):
    return classad2.parseOne(run("ownerfactor-cron", "--state-dir", state_dir, **options).stdout)


@pytest.fixture
def state_dir(tmp_path):
    merge_history(tmp_path / "state", ten_days())
    return tmp_path / "state"


@pytest.fixture
def backup(tmp_path):
    (tmp_path / "backup").write_bytes(as_backup(ten_days()))
    return tmp_path / "backup"


@pytest.fixture
def nobodys(as_root):
    """Unlike pytest's folders, that user can reach it."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.chown(folder, "nobody")
        yield Path(folder)


def our_files(state_dir):
    files = Files(state_dir)
    names = ["forecast.cache", "damaged-history.gz", "damaged-snapshot.gz", *aside.BACKUPS]
    names += [name for name in STATE_FILES if "*" not in name]
    return [*files.contents, files.seal, *(state_dir / name for name in names)]


def test_root_follows_no_link_in_another_users_directory(nobodys, tmp_path, backup):
    secret = tmp_path / "secret"
    secret.write_bytes(SECRET)
    for command in (["restore", str(backup)], ["status"], ["trim"]):
        for path in our_files(nobodys):
            if not os.path.lexists(path):
                path.symlink_to(secret)
        assert main([*command, f"--state-dir={nobodys}"]) == 0
    assert secret.read_bytes() == SECRET
    made = [path for path in nobodys.iterdir() if not path.is_symlink()]
    assert not [path for path in made if path.name.startswith("damaged")]
    assert {path.owner() for path in made} == {"nobody"}
    assert totals(nobodys).observed == pytest.approx(10 * DAY)


def test_the_cache_that_roots_status_leaves_is_the_samplers(nobodys):
    merge_history(nobodys, ten_days())
    assert main(["status", f"--state-dir={nobodys}"]) == 0
    assert (nobodys / "forecast.cache").owner() == "nobody"


def test_roots_restore_into_a_missing_directory_lets_the_sampler_in(nobodys, backup):
    assert main(["restore", str(backup), f"--state-dir={nobodys}/new"]) == 0
    account = "condor" if "condor" in [user.pw_name for user in pwd.getpwall()] else "nobody"
    assert {path.owner() for path in nobodys.rglob("*")} == {account}


@pytest.mark.parametrize("command", ["status", "export", "trim", "graph -o x.png", "backup -o x"])
def test_a_user_who_may_not_read_is_told_just_that(
    nobodys, state_dir, capsys, monkeypatch, command
):
    monkeypatch.setenv("PATH", os.defpath)  # Root's has folders that are closed to that user.
    arguments = [*command.replace("x", f"{nobodys}/x", "-o" in command).split(), "--state-dir"]
    assert main([*arguments, str(state_dir)]) == 0  # That user may be unable to import our code.
    capsys.readouterr()
    with as_user_of(nobodys):
        assert main([*arguments, str(state_dir)]) == 1
    said = capsys.readouterr()
    assert not said.out
    assert "is closed to this user" in said.err


@pytest.mark.parametrize(
    "command",
    ["status", "status --json", "export", "export --format=prometheus", "trim"]
    + [f"{name} -o out.svg" for name in ("graph", "report", "backup")],
)
def test_a_mistyped_directory_is_refused(tmp_path, monkeypatch, capsys, command):
    monkeypatch.chdir(tmp_path)
    assert main([*command.split(), "--state-dir=mistyped"]) == 1
    said = capsys.readouterr()
    assert said.err == "ownerfactor: there is no directory mistyped; check --state-dir\n"
    assert not said.out
    assert not os.listdir()


def test_a_backup_is_private_even_over_an_open_file(state_dir, backup):
    backup.chmod(0o644)
    assert main(["backup", f"--state-dir={state_dir}", f"-o{backup}"]) == 0
    assert backup.stat().st_mode & 0o777 == 0o600


def test_output_to_dev_stdout_is_appended(state_dir, tmp_path):
    log = tmp_path / "log"
    log.write_text("earlier\n")
    run("sh", "-c", 'ownerfactor export --state-dir "$0" -o /dev/stdout >> "$1"', state_dir, log)
    assert log.read_text().startswith("earlier\nmachine,")


def test_files_that_are_not_ours_change_nothing(machine):
    machine.session(2)
    names = ["history.v20260101.rrd", "snapshot.v1.2026-01-01.gz", "history.v2.rrd.bak", "notes"]
    for name in names:
        (machine.state_dir / name).write_text("an admin's")
    machine.session(2)
    assert machine.seconds() == (240, 0, 0)
    assert {(machine.state_dir / name).read_text() for name in names} == {"an admin's"}


@pytest.mark.parametrize("remove", [shutil.rmtree, lambda d: (d / "sampler.lock").unlink()])
def test_the_sampler_keeps_its_lock_when_the_directory_is_emptied(state_dir, remove):
    with only_sampler(state_dir) as lock:
        remove(state_dir)
        lock.renew()
        assert sampler_running(state_dir)
        with pytest.raises(OwnerFactorError, match="already running"), only_sampler(state_dir):
            pass
        assert (state_dir / "sampler.lock").exists()
    assert not sampler_running(state_dir)


def test_of_two_samplers_on_an_emptied_directory_the_first_gives_way(state_dir):
    with only_sampler(state_dir) as first:
        shutil.rmtree(state_dir)
        with only_sampler(state_dir), pytest.raises(OwnerFactorError, match="already running"):
            first.renew()


def test_pipes_in_place_of_files_hang_neither_the_cron_nor_the_sampler(state_dir):
    expected = cron(state_dir)["OwnerFactor"]
    with read_history(state_dir) as history:
        end = history.end
    for path in our_files(state_dir):
        if path != Files(state_dir).archive:
            path.unlink(missing_ok=True)
            os.mkfifo(path)
    assert cron(state_dir)["OwnerFactor"] == pytest.approx(expected, abs=0.01)
    done = run("ownerfactor", "sample", "--count=1", "--interval=1", "--state-dir", state_dir)
    assert done.returncode == 0
    assert totals(state_dir, 0, end).observed == pytest.approx(10 * DAY)


@pytest.mark.parametrize("interval", ["1e999", "NaN", "-1", "1" * 400, '"x"', "null"])
def test_an_impossible_interval_counts_as_no_file(state_dir, interval):
    saved = json.dumps({"signals": {}, "interval": 60})
    (state_dir / "sampler.json").write_text(saved)
    assert read_sampler_state(state_dir).interval == 60
    (state_dir / "sampler.json").write_text(saved.replace("60", interval))
    assert read_sampler_state(state_dir) is None


@pytest.mark.parametrize(
    "levels",
    [
        Levels(free=1, load_seen=1e-200, owner_load=1e-7),
        Levels(free=1, load_seen=1, owner_load=1e193),
        Levels(free=1, load_seen=1, owner_load=float("nan")),
        Levels(free=1, slots_seen=1e-8, slot_busy=1),
    ],
)
def test_a_backup_with_an_impossible_mean_is_refused(tmp_path, backup, capsys, levels):
    backup.write_bytes(as_backup([ten_days()[-1]._replace(levels=levels)]))
    assert main(["restore", str(backup), f"--state-dir={tmp_path}/new"]) == 1
    assert "impossible records" in capsys.readouterr().err


def test_without_librrd_the_package_is_named_and_the_cron_prints_an_ad(state_dir, tmp_path):
    (tmp_path / "rrdtool.py").write_text("raise ImportError('librrd.so.8: cannot open')")
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    ad = cron(state_dir, env=env)
    assert (ad["OwnerFactorStatus"], "librrd8" in ad["OwnerFactorReason"]) == ("error", True)
    for command in (["status"], ["export"], ["graph", "-o", tmp_path / "x.png"]):
        done = run("ownerfactor", *command, "--state-dir", state_dir, env=env)
        assert (done.returncode, "librrd8" in done.stdout + done.stderr) == (1, True)
        assert "Traceback" not in done.stderr


def test_a_graph_across_an_hour_that_a_zone_repeated(tmp_path):
    merge_history(tmp_path, [Span(1_709_200_000, 1_709_300_000, FREE)])
    options = "--at=1709235000", "--last=2h", f"--state-dir={tmp_path}", f"-o{tmp_path}/x.svg"
    done = run("ownerfactor", "graph", *options, env=os.environ | {"TZ": "Asia/Almaty"})
    assert (done.returncode, done.stderr) == (0, "")


def test_a_path_that_is_not_utf_8(tmp_path, backup):
    state_dir = tmp_path / os.fsdecode(b"caf\xe9")
    for command in (["restore", backup], ["graph", "-o", state_dir / "x.png"]):
        assert run("ownerfactor", *command, "--state-dir", state_dir).returncode == 0
    assert cron(state_dir)["OwnerFactor7d"] == pytest.approx(6 / 7, abs=0.02)


def test_a_backslash_in_a_title_starts_no_new_line(state_dir, tmp_path):
    def height(title):
        main(["graph", f"--state-dir={state_dir}", f"--title={title}", f"-o{tmp_path}/x.png"])
        return (tmp_path / "x.png").read_bytes()[20:24]

    assert height(r"C:\new") == height("a<br>b") == height("plain")
