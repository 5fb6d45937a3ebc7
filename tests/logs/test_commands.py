"""`import` and `replay` on synthetic logs of several kinds and machines."""

import json
import random
import subprocess
from functools import reduce
from itertools import cycle, pairwise
from operator import add
from pathlib import Path

import pytest

from ownerfactor.base.levels import FREE, HOUR, OFF, OWNER, UNKNOWN, Span
from ownerfactor.cli import main
from ownerfactor.desktop.history import import_
from ownerfactor.desktop.history import import_ as system
from ownerfactor.desktop.history.reader import read_history
from ownerfactor.desktop.owner.choices import Choices
from ownerfactor.logs.format import layer, stacked, with_slots
from ownerfactor.logs.names import machine_names
from tests.logs.test_logins import TEXT, boot, halt, login, logout, needs_last
from tests.logs.test_startlog import COMES, EXIT, LEAVES, START, T, log
from tests.pool.replay.test_jobs import history

HEADER = "machine,start,end,state\n"
# On the day of TEXT, the startd runs from 08:00 to 11:00 and from 13:00 to 14:00.
START_LOG = log(480, START, 540, COMES, 600, LEAVES, 630, "x", 660, EXIT, 780, START, 840, COMES)


@pytest.fixture
def run_import(tmp_path, capsys):
    def run(*arguments, status=0):
        options = [f"--state-dir={tmp_path / 'state'}", "--timezone=UTC"]
        assert main(["import", *map(str, arguments), *options]) == status
        return capsys.readouterr()

    return run


@pytest.fixture
def hours(tmp_path):
    def hours(*columns):
        with read_history(tmp_path / "state") as history:
            totals = history.totals(0, history.end)
        return [round(getattr(totals, column) / HOUR, 3) for column in columns]

    return hours


@pytest.fixture
def system_logs(save, fake_tool, monkeypatch):
    start_log = save("elsewhere/StartLog", START_LOG + log(840, EXIT))
    fake_tool("condor_config_val", f"echo STARTD_LOG = {start_log}")
    monkeypatch.setattr(system, "_LOGINS", [logins := save("wtmp", TEXT)])
    return start_log, logins


def test_the_startlog_is_believed_first_and_logins_fill_the_rest(run_import, save, hours):
    files = save("monday.txt", TEXT), save("condor.txt", START_LOG)
    said = run_import(*files).out
    assert "3 hours free, 1 hour owner, 2 hours off and slot states for 4 hours." in said
    # Owner from 09:00 to 10:00, from 11:00 to 12:00, and from 14:00 to 18:00.
    assert hours("free", "owner", "off", "slots_seen", "slot_owner") == [4, 6, 14, 4, 1]
    assert "Added 0 seconds" in run_import(*files).out


def test_from_system_says_what_each_gave_and_a_dry_run_stores_nothing(
    run_import, system_logs, hours, tmp_path
):
    dry = run_import("--from-system", "--dry-run").out.splitlines()
    assert dry[0].startswith(f"StartLog ({system_logs[0]}): 3 hours free")
    assert dry[1] == f"logins ({system_logs[1]}): 3 hours free, 7 hours owner and 14 hours off."
    assert not (tmp_path / "state").exists()
    assert run_import("--from-system").out.splitlines()[:2] == dry[:2]
    assert hours("free", "owner", "off") == [4, 6, 14]


def test_from_system_goes_on_without_a_source(run_import, system_logs, hours):
    system_logs[0].write_text("garbage")
    assert "StartLog left out" in run_import("--from-system").err
    assert hours("owner") == [7]
    system_logs[1].unlink()
    said = run_import("--from-system", status=1)
    assert "logins: nothing is recorded" in said.out and "no free, owner or off time" in said.err


def test_from_system_respects_an_opt_out(run_import, system_logs, monkeypatch, tmp_path):
    monkeypatch.setattr(import_, "read_choices", lambda: Choices(opted_out=True))
    assert "owner has opted out" in run_import("--from-system", status=1).err
    assert not (tmp_path / "state").exists()


@pytest.mark.parametrize("content", ["Dear all,\n", random.Random(1).randbytes(5000)], ids=range(2))
def test_a_file_of_another_kind_gets_one_line_that_lists_what_is_read(run_import, save, content):
    (line,) = run_import(save("letter", content), status=1).err.splitlines()
    assert all(kind in line for kind in (HEADER.strip(), "StartLog", "wtmpdb", "last -F"))


def test_owner_rows_alone_get_a_warning(run_import, save):
    assert "no free ones" in run_import(save("a.csv", f"{HEADER}a,{T},{T + HOUR},owner")).err


def test_unknown_rows_undo_an_import(run_import, save, hours):
    run_import(save("StartLog", START_LOG))
    run_import(save("undo.csv", f"{HEADER}a,{T},{T + 10 * HOUR},unknown"), "--replace")
    assert hours("free", "owner", "slots_seen") == [2, 0, 4]


def test_logs_of_several_machines_are_not_mixed(run_import, save, hours):
    files = save("a/last.txt", TEXT), save("b/last.txt", TEXT.replace("09:00", "11:00"))
    assert "2 machines (a, b); add --machine" in run_import(*files, status=1).err
    run_import(*files, "--machine=b")
    assert hours("owner") == [5]


def test_a_small_import_needs_little_address_space_and_may_come_from_a_pipe(tmp_path, hours):
    script = 'ulimit -v 500000; ownerfactor import /dev/stdin --state-dir "$0"'
    rows = f"{HEADER}a,{T},{T + HOUR},free"
    subprocess.run(["bash", "-c", script, tmp_path / "state"], input=rows, text=True, check=True)
    assert hours("free") == [1]


@pytest.mark.parametrize(
    "pattern",
    [
        "logs/{}/StartLog logs/{}/StartLog.old logs/{}/wtmp.1.gz logs/{}/last.txt",
        "{}.StartLog {}-StartLog.20240304T084000 {}.wtmp.db last-F_{}.txt wtmp.{}",
        "{}/var/log/condor/StartLog {}/var/log/wtmp-20240301 {}/var/lib/wtmpdb/wtmp.db",
    ],
)
def test_a_logs_path_names_its_machine(pattern):
    names = ("pc1", "lab-2.example.org", "10.0.0.7", "pc1-old", "pc1-db", "db-1", "out-1")
    paths = {Path(path.format(name)): name for name in names for path in pattern.split()}
    assert machine_names(list(paths)) == paths


def test_replay_keeps_apart_machines_whose_names_hold_a_logs_words(save, capsys):
    names = ("pc17", "pc17-old", "lab1", "lab1-db", "lab1-log", "db-1", "out-1", "db", "condor")
    visits = [log(day * 1440 + 540, COMES, day * 1440 + 1020, LEAVES) for day in range(20)]
    files = [save(f"logs/{name}/StartLog", log(0, START) + "".join(visits)) for name in names]
    assert main(["replay", *map(str, files), "--timezone=UTC", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["machines"] == len(names)


@needs_last
def test_one_replay_of_many_desktops_logs_says_what_their_intervals_would(save, capsys):
    def replay(*files):
        jobs = save("history", history(*((n % 3, 1000 + 300 * n) for n in range(60))))
        assert main(["replay", *map(str, files), "--timezone=UTC", f"--jobs={jobs}", "--json"]) == 0
        return capsys.readouterr()

    days, files, rows = range(0, 28 * 24, 24), [], HEADER
    for comes in range(8, 12):
        edges = [0, *(day + hour for day in days for hour in (comes, 17)), 28 * 24]
        for (start, end), state in zip(pairwise(edges), cycle(["free", "owner"])):
            rows += f"pc{comes},{T + start * HOUR},{T + end * HOUR},{state}\n"
        if comes % 2:
            visits = [log((day + comes) * 60, COMES, (day + 17) * 60, LEAVES) for day in days]
            first, last, names = log(0, START), log(28 * 1440, EXIT), ("StartLog.old", "StartLog")
        else:
            visits = [login(day + comes) + logout(day + 17) for day in days]
            first, last, names = boot(0), halt(28 * 24), ("wtmp.1", "wtmp")
        for name, parts in zip(names, ([first, *visits[:9]], [*visits[9:], last]), strict=True):
            files.append(save(f"logs/pc{comes}/{name}", reduce(add, parts)))
    files += [save(f"logs/idle{n}/StartLog", log(0, START, 900, "x")) for n in range(12)]
    said = replay(*files, save("logs/unreachable/last.txt", ""))
    assert said.out == replay(save("desks.csv", rows)).out
    result = json.loads(said.out)
    assert result["machines"] == 4 and all(run["finished_hours"] for run in result["queue"])
    assert "idle7 and 2 more: the StartLog never shows the owner" in said.err
    assert "unreachable/last.txt: empty" in said.err


@pytest.mark.parametrize("seed", range(20))
def test_layers_combine_as_they_would_second_by_second(seed):
    rng, busy = random.Random(seed), UNKNOWN._replace(slots_seen=1, slot_busy=1)

    def some(levels):
        return layer((tuple(sorted(rng.sample(range(60), 2))) for _ in range(2)), levels)

    def by_second(spans):
        return {second: s.levels for s in spans for second in range(s.start, s.end)}

    layers, slots = [some(OWNER), some(OFF), some(FREE)], some(busy)
    expected = by_second(span for spans in reversed(layers) for span in spans)
    for second in by_second(slots):
        if (had := expected.get(second, UNKNOWN)) != OFF:
            expected[second] = had._replace(slots_seen=1, slot_busy=1)
    spans = with_slots(stacked(*layers), slots)
    assert by_second(spans) == expected
    assert spans == sorted(spans) and sum(map(Span.seconds.fget, spans)) == len(expected)
