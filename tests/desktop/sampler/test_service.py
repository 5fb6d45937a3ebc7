"""The sampler as a process, on this machine."""

import datetime
import json
import os
import signal
import stat
import subprocess
import time
from contextlib import contextmanager
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest
import rrdtool
import schedule

from ownerfactor.base.levels import DAY, HOUR
from ownerfactor.desktop.history.directory import Files
from ownerfactor.desktop.history.recovery import is_sealed
from ownerfactor.desktop.sampler import service
from ownerfactor.desktop.sampler.faults import FaultLog
from ownerfactor.desktop.sampler_state import LIVE_AD, read_sampler_state
from tests.sandbox import wait_for


@pytest.fixture
def state_dir(tmp_path):
    return tmp_path / "state"


def sample(state_dir, *options, **env):
    command = ["ownerfactor", "sample", "--state-dir", state_dir, *options]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | env)


@contextmanager
def running(state_dir, *options):
    with subprocess.Popen(["ownerfactor", "sample", "--state-dir", state_dir, *options]) as sampler:
        try:
            wait_for(lambda: read_sampler_state(state_dir), "the first sample")
            yield sampler
        finally:
            sampler.kill()


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT, signal.SIGQUIT])
def test_it_stops_cleanly(state_dir, stop):
    with running(state_dir, "--interval=1") as sampler:
        sampler.send_signal(stop)
        assert sampler.wait(30) == 0
    assert is_sealed(Files(state_dir))


def test_sighup_rereads_the_knobs_and_survives_bad_ones(state_dir, fake_tool, capfd):
    fake_tool("condor_config_val", "echo OWNERFACTOR_INTERVAL = 1")
    with running(state_dir) as sampler:
        fake_tool("condor_config_val", "echo OWNERFACTOR_INTERVAL = soon")
        sampler.send_signal(signal.SIGHUP)
        wait_for(lambda: "keeping the old settings" in capfd.readouterr().err, "the complaint")
        fake_tool("condor_config_val", "echo ownerfactor_interval = 2")
        sampler.send_signal(signal.SIGHUP)
        wait_for(lambda: getattr(read_sampler_state(state_dir), "interval", 0) == 2, "the change")


def test_it_goes_on_after_a_stop_that_outlasts_its_interval(state_dir):
    with running(state_dir, "--interval=1") as sampler:
        sampler.send_signal(signal.SIGSTOP)
        time.sleep(2.5)
        sampler.send_signal(signal.SIGCONT)
        later, live_ad = time.time() + 1, state_dir / LIVE_AD
        wait_for(lambda: live_ad.stat().st_mtime > later or sampler.poll() is not None, "samples")
        assert sampler.poll() is None


def test_it_makes_a_removed_directory_again_and_keeps_its_lock(state_dir):
    with running(state_dir, "--interval=1"):
        state_dir.rename(state_dir.with_name("elsewhere"))
        wait_for((state_dir / LIVE_AD).exists, "the next sample")
        assert "already running" in sample(state_dir, "--count=1").stderr


def test_a_second_sampler_is_refused(state_dir):
    with running(state_dir, "--interval=1"):
        second = sample(state_dir, "--count=1")
    assert second.returncode == 1
    assert "already running" in second.stderr


@pytest.mark.parametrize("interval", ["0", "301", "1.5", "-1", "soon"])
def test_a_bad_interval_is_refused(state_dir, interval):
    done = sample(state_dir, f"--interval={interval}")
    assert done.returncode == 2
    assert "from 1 to 300" in done.stderr


def test_the_history_is_closed_to_others(state_dir):
    assert sample(state_dir, "--interval=1", "--count=1").returncode == 0
    assert stat.S_IMODE(state_dir.stat().st_mode) == 0o700
    assert not any(path.stat().st_mode & stat.S_IRWXO for path in state_dir.iterdir())


def test_a_live_rrdcached_gets_none_of_the_samples(state_dir, tmp_path):
    socket = tmp_path / "cached.sock"
    daemon = ["rrdcached", "-g", "-l", f"unix:{socket}", "-p", tmp_path / "pid", "-w", "3600"]
    with subprocess.Popen(daemon) as cached:
        try:
            wait_for(socket.exists, "rrdcached")
            sample(state_dir, "--interval=1", "--count=3", RRDCACHED_ADDRESS=f"unix:{socket}")
        finally:
            cached.kill()
    status = subprocess.check_output(["ownerfactor", "status", "--json", "--state-dir", state_dir])
    assert rrdtool.last(str(Files(state_dir).archive)) == json.loads(status)["OwnerSampleTime"]


def test_a_german_locale_changes_no_number(state_dir, tmp_path):
    subprocess.run(
        ["localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8"], check=True
    )
    german = {"LOCPATH": str(tmp_path), "LC_ALL": "de_DE.UTF-8"}
    assert subprocess.check_output(["locale", "decimal_point"], env=os.environ | german) == b",\n"
    assert sample(state_dir, "--interval=1", "--count=2", **german).returncode == 0
    end = rrdtool.last(str(Files(state_dir).archive))
    cron = ["ownerfactor-cron", "--state-dir", state_dir, f"--at={end}"]
    ad = subprocess.check_output(cron, env=os.environ | german)
    assert ad == subprocess.check_output(cron)
    assert b'"learning"' in ad


@pytest.mark.parametrize(
    ("start", "step"),
    [("2026-10-25T00:55Z", 0), ("2026-03-29T00:55Z", 0), ("2026-06-09T12:00Z", -700)],
    ids=["summer time ends", "summer time begins", "the clock steps back"],
)
def test_sampling_keeps_its_pace(machine, monkeypatch, start, step):
    machine.wall = datetime.datetime.strptime(start, "%Y-%m-%dT%H:%M%z").timestamp()
    waits = []

    class Berlin(datetime.datetime):
        @classmethod
        def now(cls, tz=None):
            return cls.fromtimestamp(machine.wall, ZoneInfo("Europe/Berlin")).replace(tzinfo=None)

    def wait(seconds):
        waits.append(seconds)
        machine.run(seconds)
        machine.wall += step * (len(waits) == 5)

    module = SimpleNamespace(**vars(datetime) | {"datetime": Berlin})
    monkeypatch.setattr(schedule, "datetime", module)
    service._keep_sampling(machine.sampler(), machine.config, 20, wait)
    assert waits == [5] + [60] * 19


def test_a_fault_is_logged_when_it_starts_seldom_while_it_lasts_and_when_it_ends(caplog):
    caplog.set_level("INFO")
    clock = SimpleNamespace(now=0)
    faults = FaultLog(lambda: clock.now)
    for clock.now in range(0, 30 * DAY, HOUR // 4):
        faults.failed("startd", "it is down")
    faults.worked("startd")
    faults.worked("startd")
    assert caplog.messages[0] == "startd: it is down"
    assert 3 < len(caplog.messages) < 12
    assert ["working again" in message for message in caplog.messages[-2:]] == [False, True]
