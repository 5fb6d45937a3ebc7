"""Owner load on a synthetic /proc and cgroup tree. benchmarks/load.py uses real ones."""

import os
from contextlib import suppress

import pytest

from ownerfactor.base.errors import Blind
from ownerfactor.desktop.sources import process_tree
from ownerfactor.desktop.sources.load import LoadSource
from ownerfactor.desktop.sources.source import SharedLookups

SERVICE = "system.slice/condor.service"
JOB_CONTAINER, OWNERS_CONTAINER = "a" * 64, "b" * 64


def opened(machine, **knobs):
    source = LoadSource(SharedLookups(machine, machine.config(**knobs).knobs))
    with suppress(Blind):
        source.open()
    return source


def owner_and_condor(source):
    source.shared.look_again()
    levels = source.read().levels
    return pytest.approx((levels["owner_load"], levels["condor_load"]), abs=0.01)


def master(machine, **fields):
    machine.process(100, "condor_master", **fields)


def test_steal_and_iowait_are_not_the_owner_and_guest_time_counts_once(machine):
    source = opened(machine)
    machine.run(60, user=1, nice=0.5, system=0.25, guest=1, steal=1, iowait=1)
    assert owner_and_condor(source) == (1.75, 0)


def test_the_services_cgroup_is_taken_out(machine):
    master(machine, cgroup=f"/{SERVICE}/leaf")
    machine.cgroup(SERVICE, 500)
    source = opened(machine)
    machine.run(60, user=3)
    machine.cgroup(SERVICE, 620)
    assert owner_and_condor(source) == (1, 2)


@pytest.mark.parametrize("jobs", ["htcondor", "system.slice/htcondor", "htcondor.slice"])
def test_job_cgroups_outside_the_service_are_taken_out(machine, jobs):
    master(machine, cgroup=f"/{SERVICE}")
    machine.cgroup(SERVICE, 5)
    source = opened(machine, BASE_CGROUP="htcondor")
    machine.run(60, user=3)
    machine.cgroup(jobs, 120)
    assert owner_and_condor(source) == (1, 2)


def test_daemons_in_cgroups_of_their_own_are_taken_out(machine):
    master(machine, cgroup=f"/{SERVICE}")
    machine.cgroup(SERVICE, 5)
    source = opened(machine, CGROUP_ALL_DAEMONS="True")
    machine.run(60, user=3)
    machine.cgroup("system.slice/STARTD_for__etc_condor_condor_config", 120)
    assert owner_and_condor(source) == (1, 2)


def test_a_cgroup_that_the_master_shares_with_the_owner_is_not_used(machine):
    shared = "user.slice/user@1000.service"
    master(machine, cgroup=f"/{shared}/app.slice")
    machine.cgroup(shared, 0)
    source = opened(machine)
    machine.run(60, user=2)
    machine.cgroup(shared, 120)
    assert owner_and_condor(source) == (2, 0)


def test_a_finished_job_counts_once_and_short_lived_children_count(machine):
    master(machine, children=[101])
    machine.process(101, "condor_starter", children=[102])
    machine.process(102, "odd) name (", own=1000)
    source = opened(machine)
    machine.run(60, user=3)
    machine.end_process(102)
    machine.process(101, "condor_starter", reaped=1030, children=[103])
    machine.process(103, own=10, reaped=80)
    assert owner_and_condor(source) == (1, 2)


def test_a_job_that_ends_out_of_sight_makes_one_sample_unknown(machine):
    master(machine, children=[101, 102])
    machine.process(101, own=50)
    machine.process(102, own=0)
    source = opened(machine)
    machine.run(60, user=2)
    machine.end_process(101)
    machine.process(102, own=60)
    with pytest.raises(Blind, match="out of sight"):
        source.read()
    machine.run(60, user=1)
    machine.process(102, own=120)
    assert owner_and_condor(source) == (0, 1)


def test_the_owners_personal_htcondor_is_the_owner(machine):
    master(machine, uid=os.getuid() + 4321)
    source = opened(machine)
    machine.run(60, user=1)
    master(machine, uid=os.getuid() + 4321, reaped=60)
    assert owner_and_condor(source) == (1, 0)


def test_all_processes_are_searched_only_when_a_daemon_has_opened(machine, tmp_path, monkeypatch):
    searches, find_master = [], process_tree.find_master
    monkeypatch.setattr(process_tree, "find_master", lambda p: searches.append(p) or find_master(p))
    source = opened(machine, MASTER_ADDRESS_FILE=tmp_path / "address")
    for minute in range(10):
        machine.run(60, user=1)
        if minute >= 5:
            master(machine, reaped=60 * (minute - 4))
            (tmp_path / "address").touch()
        assert owner_and_condor(source) == ((0, 1) if minute >= 5 else (1, 0))
    assert len(searches) == 2


def test_with_other_users_hidden_the_load_is_right_or_unknown(machine, tmp_path):
    machine.end_process(1)
    (tmp_path / "address").touch()
    source = opened(machine, STARTD_ADDRESS_FILE=tmp_path / "address")
    with pytest.raises(Blind, match="hides other users"):
        source.read()
    machine.cgroup(SERVICE, 0)
    source = opened(machine, STARTD_ADDRESS_FILE=tmp_path / "address")
    machine.run(60, user=3)
    machine.cgroup(SERVICE, 120)
    assert owner_and_condor(source) == (1, 2)


@pytest.mark.parametrize("layout", ["system.slice/docker-{}.scope", "docker/{}"])
def test_docker_jobs_are_htcondor_and_other_containers_are_the_owner(
    machine, fake_tool, tmp_path, layout
):
    docker = fake_tool("docker", f'echo "$*" >>{tmp_path}/calls; echo {JOB_CONTAINER}')
    source = opened(machine, DOCKER=docker)
    for minutes in (1, 2):
        machine.run(60, user=3)
        machine.cgroup(layout.format(JOB_CONTAINER), 120 * minutes)
        machine.cgroup(layout.format(OWNERS_CONTAINER), 60 * minutes)
        assert owner_and_condor(source) == (1, 2)
    (call,) = (tmp_path / "calls").read_text().splitlines()
    assert "label=org.htcondorproject=True" in call


def test_containers_that_docker_will_not_name_make_the_load_unknown(machine, fake_tool):
    source = opened(machine, DOCKER=fake_tool("docker", "echo daemon is restarting >&2; exit 1"))
    machine.run(60, user=3)
    machine.cgroup(f"docker/{JOB_CONTAINER}", 120)
    with pytest.raises(Blind, match="containers"):
        source.read()


def test_the_master_is_found_again_when_proc_stops_hiding_it(machine):
    master(machine)
    source = opened(machine)
    for pid in (1, 100):
        machine.end_process(pid)
    with pytest.raises(Blind):
        source.read()
    machine.process(1, "init")
    master(machine)
    machine.run(60)
    source.read()
    machine.run(60, user=1)
    master(machine, reaped=60)
    assert owner_and_condor(source) == (0, 1)
