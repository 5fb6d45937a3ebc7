"""Ranking and the table, on synthetic slots. tests/daemons/test_pool.py uses a real collector."""

import json

import pytest

from ownerfactor.cli import main
from ownerfactor.pool.machines.ads import SlotAd
from ownerfactor.pool.machines.compare import rank_machines, summarise
from ownerfactor.pool.machines.results import Comparison, Pool
from ownerfactor.pool.machines.table import table_lines

NOW = 1_800_000_000
BLANK = SlotAd(*[None] * len(SlotAd._fields))


def slot(machine, **fields):
    return BLANK._replace(machine=machine, cpus=4, idle_cpus=4, heard=NOW)._replace(**fields)


def table(*ads):
    machines = rank_machines(ads, NOW)
    pool = Pool("cm", None, summarise(machines), machines)
    return list(table_lines(Comparison(NOW, 4, [pool])))


def test_machines_rank_by_chance_and_one_with_no_forecast_counts_for_less_the_longer_the_job():
    ads = [
        slot("busy-today", chance=0.1, owner_factor=0.99),
        slot("unscored"),
        slot("no-forecast", owner_factor=0.7),
        slot("quiet", chance=0.9, owner_factor=0.2),
        slot("owner-here", chance=0.0),
    ]
    names = [machine.name for machine in rank_machines(ads, NOW)]
    assert names == ["quiet", "busy-today", "no-forecast", "unscored", "owner-here"]
    names = [machine.name for machine in rank_machines(ads, NOW, hours=0.5)]
    assert names == ["quiet", "no-forecast", "unscored", "busy-today", "owner-here"]


def test_a_host_counts_once_with_its_least_hopeful_forecast():
    host = {"load": 3.0, "free_swap_mib": 500, "idle_memory_mib": 1000}
    ads = [
        slot("desk", chance=0.9, **host),
        slot("DESK", chance=0.5, idle_cpus=0, **host),
        slot("desk", **host),
    ]
    summary = summarise(rank_machines(ads, NOW))
    assert (summary.machines, summary.cpus, summary.idle_cpus) == (1, 12, 8)
    assert (summary.expected_cpus, summary.unknown_cpus) == (4, 0)
    assert (summary.load, summary.free_swap_mib, summary.free_memory_mib) == (3, 500, 2000)


@pytest.mark.parametrize("chance", [None, -0.1, 1.5])
def test_cores_with_no_possible_chance_are_unknown_and_not_free(chance):
    summary = summarise(rank_machines([slot("a", chance=chance, owner_factor=1.0)], NOW))
    assert (summary.expected_cpus, summary.unknown_cpus) == (None, 4)


def test_an_impossible_amount_does_not_spoil_the_sums():
    ads = [slot("a", load=1.5), slot("b", load=1e308, cpus=1e308, idle_cpus=-3)]
    summary = summarise(rank_machines(ads, NOW))
    assert (summary.load, summary.cpus, summary.idle_cpus) == (1.5, 4, 4)


def test_a_pool_is_as_old_as_its_oldest_ad_and_due_when_its_last_one_is():
    ads = [
        slot("a", heard=NOW - 200, update_interval=300),
        slot("b", heard=NOW - 10, update_interval=60),
        slot("clock-ahead", heard=NOW + 3600, update_interval=20),
    ]
    summary = summarise(rank_machines(ads, NOW))
    assert (summary.oldest_update_time, summary.next_update_time) == (NOW - 200, NOW + 100)


def test_the_table_gives_the_samples_age_and_marks_a_late_machine():
    *_, fresh, late = table(
        slot("fresh", chance=0.9, heard=NOW - 20, sample_lag=40, update_interval=50),
        slot("late", chance=0.1, heard=NOW - 600, update_interval=300),
    )
    assert " ".join(fresh.split()).endswith("60 s 30 s not installed")
    assert " ".join(late.split()).endswith("10 min late late")


def test_text_from_an_ad_cannot_act_on_the_terminal_or_widen_the_table():
    lines = table(slot("a\tb\n\x1b[2J[red]%s\u202e", status="\r"), slot("x" * 5000))
    assert all(line.isprintable() for line in lines)
    assert all(len(line) < 130 for line in lines[-3:])
    assert lines[-2].startswith(r"a\tb\n\x1b[2J[red]%s\u202e ")


def test_machines_that_need_attention_are_named_by_cause():
    sound = {"owner_factor": 0.9, "status": "ok", "update_interval": 300}
    lines = table(
        slot("sound", **sound),
        slot("a-little-late", **sound, heard=NOW - 330),
        slot("hibernating", **sound, heard=NOW - 86400, hibernating=1),
        slot("silent", **sound, heard=NOW - 86400),
        slot("halted", **sound | {"status": "stale"}),
        slot("unseen", **sound | {"status": "error"}, owner_visible=0),
        slot("damaged", **sound | {"status": "error"}),
        *(slot(f"bare{n:02}") for n in range(12)),
    )
    assert [line.partition(" (")[0] for line in lines[2 : lines.index("") - 1]] == [
        "Late: silent",
        "Stopped: halted",
        "Blind: unseen",
        "Error: damaged",
        f"Not installed: {', '.join(f'bare{n:02}' for n in range(10))} and 2 more",
    ]


def test_a_machine_that_is_kept_free_or_hibernating_is_named_and_is_no_fault():
    lines = table(
        slot("a", status="stale", owner_factor=0.9, hibernating=1, heard=NOW - 11 * 3600),
        slot("b", status="ok", owner_factor=0.9, chance=0.5, kept_free=1, idle_cpus=0),
    )
    notes = [line.partition(" (") for line in lines[1 : lines.index("")]]
    assert [note[0] for note in notes] == ["Kept free: b", "Hibernating: a"]
    assert all(note[2].endswith("no fault)") for note in notes)
    assert lines[-1].split()[-4:] == ["11", "h", "-", "hibernating"]


def test_the_old_ad_of_a_slot_that_is_gone_does_not_speak_for_its_host():
    sound = {"owner_factor": 0.9, "update_interval": 300}
    ads = [slot("a", chance=0.8, **sound), slot("a", chance=0.1, heard=NOW - 600, **sound)]
    (machine,) = rank_machines(ads, NOW)
    assert (machine.trouble, machine.chance, machine.idle_cpus) == (None, 0.8, 4)


def test_keeping_a_machine_free_hides_no_fault():
    (machine,) = rank_machines([slot("a", status="stale", owner_factor=0.9, kept_free=1)], NOW)
    assert (machine.trouble, machine.owner_choice) == ("stopped", "kept free")


def test_a_private_machine_counts_by_its_chance_and_its_fixed_score_is_not_shown():
    lines = table(slot("a", status="ok", owner_factor=0.5, chance=0.8, private=1))
    assert lines[:2] == [
        "cm: 4 of 4 cores idle, 3.2 expected to stay free for 4 h.",
        "Private: 1 machine (only coarse chances are advertised)",
    ]
    assert lines[-1].split()[:4] == ["a", "0.80", "-", "-"]


def test_an_empty_pool_says_so():
    assert table() == ["cm has no machines."]


def test_silent_pools_are_waited_for_side_by_side(fake_tool, tmp_path, capsys):
    # Each answers only once all three have been asked.
    fake_tool(
        "condor_status",
        f'cd {tmp_path}; touch "$2"; until [ -e a -a -e b -a -e c ]; do sleep 0.1; done',
    )
    assert main(["pool", "a", "b", "c", "a", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert [(pool["name"], pool["error"]) for pool in result["pools"]] == [
        (name, None) for name in "abc"
    ]


@pytest.mark.parametrize("pools", [[], ["cm"]])
def test_no_htcondor_is_one_clear_error(pools, monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert main(["pool", *pools]) == 1
    assert capsys.readouterr().err.endswith("is not installed\n")


@pytest.mark.parametrize("words", [["--hours", "0"], ["--hours", "nan"], ["--timeout", "x"], [" "]])
def test_bad_arguments_are_refused(words, capsys):
    with pytest.raises(SystemExit):
        main(["pool", *words])
    assert "is not a" in capsys.readouterr().err
