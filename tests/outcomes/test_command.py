"""Totals, files and refusals. The records here are synthetic."""

import json
import os
import subprocess
from collections import Counter
from zoneinfo import ZoneInfo

import pytest

from ownerfactor.levels import DAY, HOUR
from tests.outcomes.synthetic import MONDAY, Run, epoch, events, pool

BERLIN = ZoneInfo("Europe/Berlin")
CLOCKS_GO_BACK = 1_792_890_000  # 2026-10-25, 01:00 UTC


@pytest.mark.parametrize("forms", [[epoch], [events], [epoch, events]])
def test_weeks_and_machines_add_up_to_what_happened(outcomes, saved, forms):
    runs = list(pool(days=20, jobs_a_day=15, machines=7))
    result = outcomes(*(saved(map(form, runs), form.__name__) for form in forms))
    evicted = [run for run in runs if run.code]
    truth = {
        "attempts": len(runs),
        "evictions": len(evicted),
        "finished_hours": sum(run.seconds for run in runs if not run.code) / HOUR,
        "lost_hours": sum(run.seconds for run in evicted) / HOUR,
    }
    for rows in ([result], result["days"], result["weeks"], result["machines"]):
        assert {name: sum(row[name] for row in rows) for name in truth} == pytest.approx(truth)
    by_machine = {row["machine"]: row["evictions"] for row in result["machines"]}
    assert by_machine == Counter(run.machine for run in evicted)
    assert [row["week"] for row in result["weeks"]] == ["2026-01-05", "2026-01-12", "2026-01-19"]


@pytest.mark.parametrize("form", [epoch, events])
@pytest.mark.parametrize(
    ("code", "cause"),
    [(1011, "owner"), (1010, "command"), (1016, "shutdown"), (1019, "other_job"), (1999, "other")],
)
def test_a_code_gives_the_cause(outcomes, saved, form, code, cause):
    result = outcomes(saved(form(Run(1, MONDAY, HOUR, code))))
    assert result["causes"] == [{"cause": cause, "evictions": 1, "lost_hours": 1}]
    assert result["notes"] == []


def test_a_checkpoint_saves_work(outcomes, saved):
    evicted = epoch(Run(1, MONDAY, 3 * HOUR, 1011), JobLastCheckpointTime=MONDAY + 2 * HOUR)
    result = outcomes(saved(evicted))
    assert (result["finished_hours"], result["lost_hours"]) == (2, 1)


def test_two_access_points_may_use_one_job_number(outcomes, saved):
    run = Run(1, MONDAY, HOUR)
    assert outcomes(saved([epoch(run), epoch(run, GlobalJobId='"b#1.0#9"')]))["attempts"] == 2


def test_weeks_follow_the_zone(outcomes, saved):
    path = saved(epoch(Run(1, MONDAY - 60, HOUR)))
    assert outcomes(path)["weeks"][0]["week"] == "2025-12-29"
    assert outcomes(path, "--timezone=Europe/Berlin")["weeks"][0]["week"] == "2026-01-05"


def test_the_zone_is_this_machines_unless_one_is_named(saved):
    path = saved(events(Run(1, CLOCKS_GO_BACK - 900, HOUR // 2), BERLIN))
    command = ["ownerfactor", "outcomes", path, "--json", "--split=2026-10-25"]
    result = json.loads(subprocess.check_output(command, env=os.environ | {"TZ": BERLIN.key}))
    assert (result["split"]["time"], result["finished_hours"]) == (CLOCKS_GO_BACK - 3 * HOUR, 0.5)


def test_an_attempt_keeps_its_length_when_the_clocks_go_back(outcomes, saved):
    path = saved(events(Run(1, CLOCKS_GO_BACK - 900, HOUR // 2), BERLIN))
    assert outcomes(path, "--timezone=Europe/Berlin")["finished_hours"] == 0.5


def test_a_log_with_no_year_runs_through_new_year_and_its_rotations(outcomes, saved):
    start, end = events(Run(1, MONDAY - 5 * DAY, 2 * DAY), form="%m/%d %H:%M:%S").split("...\n", 1)
    paths = saved(end, "EventLog"), saved(start + "...\n", "EventLog.old")
    for path in paths:
        os.utime(path, (MONDAY, MONDAY))
    result = outcomes(*paths)
    assert (result["days"][0]["day"], result["finished_hours"]) == ("2025-12-31", 48)


def test_an_event_log_from_another_zone_is_not_counted_twice(printed, outcomes, saved):
    run = Run(1, MONDAY, 600)
    paths = saved(epoch(run), "epochs"), saved(events(run, BERLIN), "log")
    assert "1 hour ahead of the other records" in printed(*paths, status=1)
    assert outcomes(*paths, "--timezone=Europe/Berlin")["attempts"] == 1


@pytest.mark.parametrize("start", ["undefined", '"soon"', -5, 10**30, "1e999"])
def test_a_damaged_record_is_left_out_and_counted(outcomes, saved, start):
    damaged = epoch(Run(1, MONDAY, HOUR), JobCurrentStartDate=start)
    result = outcomes(saved([damaged, epoch(Run(2, MONDAY, HOUR))]))
    assert result["attempts"] == 1
    assert result["notes"][0].startswith("Left out 1 damaged record in ")


def test_an_empty_history_is_no_error(printed, saved):
    assert "No attempt has ended yet" in printed(saved(""))


def test_other_files_get_one_line(printed, saved, tmp_path):
    for path, complaint in (
        (saved("machine,start,end,state\n"), "is not a record of jobs; give the schedd's history"),
        (tmp_path / "missing", "No such file"),
        (tmp_path, "Is a directory"),
    ):
        (line,) = printed(path, status=1).splitlines()
        assert str(path) in line and complaint in line


def test_a_name_cannot_act_on_the_terminal(printed, saved):
    assert r"\x1b[2j[bold]" in printed(saved(epoch(Run(1, MONDAY, 9, machine="\x1b[2j[bold]"))))
