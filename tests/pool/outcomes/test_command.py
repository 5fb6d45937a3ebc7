"""Totals, files and refusals. The records here are synthetic."""

import json
import os
import subprocess
from collections import Counter
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from ownerfactor.base.levels import DAY, HOUR
from tests.pool.outcomes.synthetic import LOGS, MONDAY, Run, epoch, events, pool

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
    [
        *((1011, "owner"), (1016, "shutdown"), (1019, "other_job"), (1999, "other")),
        *((1010, "command"), (1022, "command"), (1037, "command")),
    ],
)
def test_a_code_gives_the_cause(outcomes, saved, form, code, cause):
    result = outcomes(saved(form(Run(1, MONDAY, HOUR, code))))
    assert result["causes"] == [{"cause": cause, "evictions": 1, "lost_hours": 1}]
    assert result["notes"] == []


@pytest.mark.parametrize("forms", [[epoch], [events], [epoch, events]])
@pytest.mark.parametrize(
    ("code", "attempts", "finished"), [(1020, 0, 0), (1021, 0, 0), (1024, 0, 0), (1025, 1, 1)]
)
def test_a_failed_start_or_a_requeue_at_a_checkpoint_loses_nothing(
    outcomes, saved, forms, code, attempts, finished
):
    result = outcomes(*(saved(form(Run(1, MONDAY, HOUR, code)), form.__name__) for form in forms))
    assert (result["attempts"], result["finished_hours"]) == (attempts, finished)
    assert result["evictions"] == result["stopped"] == 0


@pytest.mark.parametrize(
    ("names", "attempts", "evictions", "finished", "lost", "stopped"),
    [
        ("no-year.log", 3, 0, 8, 0, 0),
        ("removed.history", 1, 0, 0, 0, 1),
        ("joined.history", 2, 0, 3, 0, 0),
        ("parallel.*", 1, 0, 1, 0, 0),
        ("parallel.log", 1, 0, 1, 0, 0),
        ("vacate-job.log", 1, 1, 0, 1, 0),
        ("events.xml", 2, 1, 2, 1, 0),
        ("history.json", 1, 0, 1, 0, 0),
    ],
)
def test_records_as_people_report_them(
    outcomes, names, attempts, evictions, finished, lost, stopped
):
    result = outcomes(*(LOGS / "made-up").glob(names))
    assert (result["attempts"], result["evictions"]) == (attempts, evictions)
    hours = [result[f"{name}_hours"] for name in ("finished", "lost", "stopped")]
    assert hours == [finished, lost, stopped]
    assert None not in [row["machine"] for row in result["machines"]]


@pytest.mark.parametrize("copied", ["2026-06-10", "2026-06-13", "2027-01-01", "2027-05-30"])
def test_a_copied_log_with_no_year_stays_in_one_year(outcomes, saved, copied):
    path = saved((LOGS / "made-up/no-year.log").read_text())
    os.utime(path, (0, datetime.fromisoformat(f"{copied}T12:00+00:00").timestamp()))
    result = outcomes(path)
    assert [row["day"] for row in result["days"]] == ["2026-06-09", "2026-06-10", "2026-06-12"]
    assert result["finished_hours"] == 8 and "they begin in 2026" in result["notes"][0]


def test_a_log_that_gains_years_midway_takes_them_from_there(outcomes, saved):
    old, new = events(Run(1, MONDAY - 9 * DAY, HOUR), form="%m/%d %H:%M:%S"), Run(2, MONDAY, HOUR)
    days = outcomes(saved([old, events(new)]))["days"]
    assert [row["day"] for row in days] == ["2025-12-27", "2026-01-05"]


def test_a_parallel_jobs_other_nodes_add_no_attempt(outcomes, saved):
    ad = (LOGS / "made-up/parallel.history").read_text().replace("pc1", "pc2")
    node = saved(["Node = 1\nBadputCausedByPreemption = false\nExitBySignal = true\n", ad])
    for pattern in ("parallel.log", "parallel.history", "parallel.*"):
        (row,) = outcomes(node, *(LOGS / "made-up").glob(pattern))["machines"]
        assert (row["machine"], row["attempts"], row["finished_hours"]) == ("pc1.example.org", 1, 1)


def test_a_leap_day_gives_the_year(outcomes, saved):
    path = saved(events(Run(1, 1_709_200_000, DAY), form="%m/%d %H:%M:%S"))
    os.utime(path, (0, MONDAY))
    result = outcomes(path)
    assert (result["days"][0]["day"], result["finished_hours"]) == ("2024-02-29", 24)


def test_a_damaged_event_is_left_out_and_counted(outcomes, saved):
    runs = [events(Run(job, MONDAY, HOUR)) for job in range(3)]
    result = outcomes(saved([runs[0], runs[1].replace("005 (", "0#5 "), runs[2]]))
    assert result["attempts"] == 2 and "Left out 1 damaged record" in result["notes"][0]


def test_a_file_with_nothing_readable_is_refused(printed, saved):
    path = saved('[{"ClusterId": 1, "Owner": "alice"}]')
    assert "with every attribute" in printed(path, status=1)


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


@pytest.mark.parametrize("text", ["", "[\n]\n", '<?xml version="1.0"?>\n<classads>\n</classads>'])
def test_an_empty_history_is_no_error(printed, saved, text):
    assert "No attempt has ended yet" in printed(saved(text))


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
