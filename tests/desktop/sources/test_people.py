"""Whose load is presence, on a synthetic /proc and cgroup tree."""

import pytest

from ownerfactor.desktop.sampler.observer import Observer
from tests.fake_machine import TICKS

ALICE = "user.slice/user-1000.slice"
INDEXER = f"{ALICE}/user@1000.service/background.slice"
VM = r"machine.slice/machine-qemu\x2d1\x2d{}.scope"


def one_minute(machine, groups=(), cores=1, processes=(), **knobs):
    """What is seen after those cgroups, nested as they are, have used that many cores."""
    observer = Observer(machine, knobs)
    machine.run(60, user=cores)
    for group in groups:
        machine.cgroup(group, 60 * cores)
    for fields in processes:
        machine.process(**fields)
    levels = observer.observe().levels
    return round(levels.owner_load, 1), bool(levels.owner)


@pytest.fixture
def machine(machine):
    machine.start_logind()
    machine.cgroup("user.slice", 0)
    return machine


@pytest.mark.parametrize(
    ("groups", "present"),
    [
        ([], False),  # the kernel's own threads
        (["system.slice/apt-daily.service"], False),
        (["user.slice/user-0.slice"], False),  # root's cron jobs, on some systems
        (["user.slice/user-120.slice"], False),  # the login screen
        ([ALICE, INDEXER], False),
        ([ALICE], True),
        (["user.slice/user-1200400.slice"], True),
        ([f"system.slice/docker-{'b' * 64}.scope"], True),
        ([VM.format("ubuntu22.04")], True),
    ],
)
def test_all_load_is_recorded_but_only_peoples_is_presence(machine, groups, present):
    assert one_minute(machine, groups) == (1, present)


def test_root_is_a_person_while_logged_in(machine):
    machine.log_in(0, TYPE="tty")
    assert one_minute(machine, ["user.slice/user-0.slice"]) == (1, True)


@pytest.mark.parametrize(
    ("uid", "own", "present"), [(1000, 1000, True), (1000, 5, False), (0, 1000, False)]
)
def test_a_persons_computation_counts_under_cron_too(machine, uid, own, present):
    process = {"pid": 50, "uid": uid, "own": own, "cgroup": "/system.slice/cron.service"}
    assert one_minute(machine, processes=[process]) == (1, present)


def test_a_process_that_wakes_after_days_is_seen_from_its_second_sample(machine):
    observer, present = Observer(machine, {}), []
    machine.uptime += 10**6
    for minutes in (1, 2):
        machine.run(60, user=1)
        machine.process(50, uid=1000, own=60 * minutes, born=TICKS)
        present.append(observer.observe().levels.owner)
    assert present == [0, 1]


@pytest.mark.parametrize(
    ("field", "uid", "present"), [("nice", 0, False), ("nice", 1000, True), ("user", 0, True)]
)
def test_with_no_cgroups_only_niced_work_is_taken_for_the_systems(machine, field, uid, present):
    (machine.cgroups / "user.slice/cpu.stat").unlink()
    observer = Observer(machine, {})
    machine.run(60, **{field: 1})
    machine.process(50, uid=uid, own=60, born=1000 * TICKS)
    assert observer.observe().levels.owner == present


@pytest.mark.parametrize(
    "group",
    [
        f"machine.slice/libpod-{'a' * 64}.scope",
        "user.slice/user-105.slice",
        VM.format("alicepool.test12.0"),
    ],
)
def test_podman_and_vm_jobs_are_htcondors(machine, fake_tool, monkeypatch, tmp_path, group):
    monkeypatch.setattr("ownerfactor.desktop.sources.guests.uid_of", {"condor": 105}.get)
    machine.process(100, "condor_master")
    (tmp_path / "address").write_text("<127.0.0.1:9618>")
    fake_tool("condor_status", 'case "$*" in *JobUniverse*) echo 12.0; esac')
    knobs = {"VM_TYPE": "kvm", "STARTD_ADDRESS_FILE": str(tmp_path / "address")}
    podman = str(fake_tool("podman", f"echo {'a' * 64}"))
    assert one_minute(machine, [group], cores=4, DOCKER=podman, **knobs) == (0, False)


@pytest.mark.parametrize(
    ("cores", "states", "present"),
    [
        (0.25, ["active"], True),
        (0.02, ["active"], False),
        (0.25, ["closing", "active"], True),  # the editor's server, from an earlier connection
        (0.25, ["closing"], False),
    ],
)
def test_work_over_ssh_with_no_terminal_is_presence(machine, cores, states, present):
    first, *_ = (machine.log_in(1000, TYPE="tty", REMOTE=1, STATE=state) for state in states)
    assert one_minute(machine, [ALICE, f"{ALICE}/session-{first.name}.scope"], cores)[1] is present


def test_cores_that_go_offline_and_return_add_no_load(machine):
    machine.run(10**6, user=4)
    observer, loads = Observer(machine, {}), []
    for machine.cores in (4, 2, 2, 4, 4):
        machine.run(60, user=0.1)
        levels = observer.observe().levels
        loads.append(round(levels.owner_load, 1) if levels.load_seen else None)
    assert loads == [0.1, None, 0.1, None, 0.1]


def test_the_load_is_never_more_than_the_machine_has(machine):
    assert one_minute(machine, cores=900)[0] == 4
