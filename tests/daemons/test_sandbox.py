"""The harness keeps the promises on which the other tests rest."""

from pathlib import Path

import pytest

from tests.sandbox import Pool, Sandbox


def test_the_sandbox_has_our_commands_but_no_compiler_and_only_loopback(box):
    assert box.run("ownerfactor", "--version", user="alice").startswith("ownerfactor ")
    assert box.attempt("sh", "-c", "command -v cc || command -v gcc").stdout == ""
    assert len(box.read("/proc/net/route").splitlines()) <= 1


def test_an_htcondor_that_the_caller_supplies_takes_the_place_of_debians(tmp_path, monkeypatch):
    for name in ("bin/condor_version", "sbin/condor_startd", "libexec/condor_shared_port"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text("#!/bin/sh\necho supplied\n")
        (tmp_path / name).chmod(0o700)
    monkeypatch.setenv("TEST_HTCONDOR", str(tmp_path))
    with Sandbox() as box:
        script = "condor_version; $(condor_config_val STARTD); $(condor_config_val SHARED_PORT)"
        assert box.shell(script, user="alice").split() == ["supplied"] * 3


@pytest.mark.parametrize("booted", [False, True])
def test_a_job_runs_and_nothing_is_left_behind(booted):
    with Sandbox(booted=booted) as box:
        pool = Pool(box)
        pool.start()
        (job,) = pool.submit()
        pool.wait_until(job, "running")
        processes = box.processes()
        assert len(processes) > 5
        cgroup = Path(f"/proc/{box.pid}/cgroup").read_text().split("0::")[1]
    assert not any(process.is_running() for process in processes)
    if booted:
        (name,) = (part for part in cgroup.split("/") if part.startswith("ownerfactor-test-"))
        assert not list(Path("/sys/fs/cgroup").rglob(name))
