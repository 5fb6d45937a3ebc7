"""The harness keeps the promises on which the other tests rest."""

from functools import partial
from pathlib import Path

import pytest

from tests.sandbox import Network, Pool, Sandbox, wait_for


def test_the_sandbox_has_our_commands_but_no_compiler_and_only_loopback(box):
    assert box.run("ownerfactor", "--version", user="alice").startswith("ownerfactor ")
    assert box.attempt("sh", "-c", "command -v cc || command -v gcc").stdout == ""
    assert len(box.read("/proc/net/route").splitlines()) <= 1


def release(banner):
    return tuple(map(int, banner.split()[1].split(".")))


def test_daemons_tools_and_configuration_are_all_of_the_chosen_htcondor(pool, each_htcondor):
    pool.start()
    (job,) = pool.submit()
    pool.wait_until(job, "running")
    banners = [pool.box.run("condor_version"), pool.jobs("CondorVersion")[job]["CondorVersion"]]
    for daemon in ("-master", "-collector", "-negotiator", "-schedd", "-startd"):
        ads = wait_for(partial(pool.ads, "CondorVersion", options=[daemon]), daemon)
        banners.append(ads[0]["CondorVersion"])
    (running,) = set(map(release, banners))
    assert running >= (25, 14) if each_htcondor == "current" else running == (23, 9, 6)
    files = pool.box.run("condor_config_val", "-config")
    assert ("00-htcondor-9.0.config" in files) == (each_htcondor == "stable")
    assert ("00-security" in files) == (each_htcondor == "current")


def test_a_network_has_its_htcondor_on_each_host_that_is_not_given_another():
    with Network(htcondor="current") as network:
        hosts = network.submit, network.add_desktop("a", htcondor="stable")
        submit, desktop = (release(host.box.run("condor_version")) for host in hosts)
    assert submit > desktop


def test_an_unknown_htcondor_is_refused(monkeypatch):
    monkeypatch.setenv("TEST_HTCONDOR", "/opt/condor")
    with pytest.raises(ValueError, match="stable or current"):
        Sandbox()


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
