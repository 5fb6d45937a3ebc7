"""`replay --jobs`, with synthetic job logs and desktops, and one real history file."""

import gzip
import json
import random

import pytest

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.levels import DAY, HOUR
from ownerfactor.cli import main
from ownerfactor.pool.replay.job_log import read_jobs
from ownerfactor.pool.replay.workload import submissions
from tests.pool.outcomes import timeline
from tests.pool.outcomes.synthetic import LOGS, MONDAY
from tests.pool.replay.test_command import END, ZONE, save

REAL = (LOGS / "eviction/history").read_text()


def swf(*jobs):
    """Each is a user, seconds, and perhaps processors and the time asked for."""

    def line(number, user, seconds, cpus=1, asked=-1):
        return f"{number} {number} -1 {seconds} {cpus} -1 -1 -1 {asked} -1 -1 {user}" + " -1" * 6

    return "".join(f"{line(number, *job)}\n" for number, job in enumerate(jobs))


def history(*jobs):
    """The real entry, with other users and times."""
    body, banner, rest = REAL.partition("*** ")
    return "".join(
        f'{body}Owner = "u{user}"\nProcId = {number}\nCommittedTime = {seconds}\n'
        f"ExpectedRuntime = undefined\nCommittedSuspensionTime = 0\n{banner}{rest}"
        for number, (user, seconds) in enumerate(jobs)
    )


def read(tmp_path, data):
    (path := tmp_path / "jobs").write_bytes(data if isinstance(data, bytes) else data.encode())
    return read_jobs([path])


CLEAN = swf((1, 600, 1, 7200), (2, 86400, 4), (1, 599), (1, 86401), (3, 900, 5), (1, -1))


def test_only_jobs_that_suit_a_desktop_are_kept(tmp_path):
    jobs, log = read(tmp_path, CLEAN)
    assert [(job.seconds, job.profile.limit) for job in jobs] == [(600, 7200), (DAY, float("inf"))]
    assert log[:3] == (2, 4, 2)


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(gzip.compress(CLEAN.encode()), id="gzip"),
        f"; Version: 2.2\n;\n\n{CLEAN}\n; the end",
        f"job submit wait run procs\n{CLEAN}",
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", " 7 extra\n").replace(" ", " \t"),
        CLEAN.replace(" -1" * 6 + "\n", "\n").replace("600 ", "600.0 ").rstrip(),
    ],
)
def test_a_log_as_people_save_it_reads_like_a_clean_one(tmp_path, saved):
    assert read(tmp_path, saved) == read(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("machine,start,end,state\na,1,2,free\n", "neither HTCondor's job history nor"),
        (CLEAN + "7 7 -1 900\n", "line 7"),
        (CLEAN.replace("86400", "nan"), "line 2"),
        ("", "none of the 0 jobs"),
        (REAL, "none of the 1 jobs"),
    ],
)
def test_a_useless_log_is_explained(tmp_path, text, why):
    with pytest.raises(OwnerFactorError, match=why):
        read(tmp_path, text)


def test_a_history_is_read_with_its_rotations_and_no_job_twice(tmp_path):
    (old := tmp_path / "history.20260101T000000").write_text(history((1, 700), (2, 800)))
    (new := tmp_path / "history").write_text(history((1, 700), (2, 800), (2, 900)))
    assert [job.seconds for job in read_jobs([new])[0]] == [700, 800, 900]
    assert read_jobs([new, old]) == read_jobs([new])


@pytest.mark.parametrize(
    ("name", "hours", "skipped"),
    [("joined.history", [1, 2], 0), ("history.json", [1], 0), ("cancelled.swf", [2], 2)],
)
def test_records_as_people_report_them(name, hours, skipped):
    jobs, log = read_jobs([LOGS / "made-up" / name])
    assert ([job.seconds / HOUR for job in jobs], log.skipped) == (hours, skipped)


def test_the_stretches_of_a_checkpointed_job_are_not_jobs(tmp_path):
    lines = (
        f"1 0 5 {s} 1 -1 -1 1 -1 -1 {status} 1\n" for s, status in ((1600, 1), (700, 2), (900, 3))
    )
    jobs, log = read(tmp_path, "".join(lines))
    assert ([job.seconds for job in jobs], log.skipped) == ([1600], 0)


@pytest.mark.parametrize("form", ["text", "long", "joined", "json", "xml"])
def test_each_job_of_two_access_points_counts_once_in_any_form(tmp_path, form):
    lives = list(timeline.lives(0, 30))
    lives += [life._replace(access_point="ap2") for life in lives]
    for name, how in (("a", "text"), ("b", form)):
        (tmp_path / name).write_text("".join(timeline.written(timeline.history, lives, how)))
    jobs, log = read_jobs([tmp_path / "b"])
    assert (jobs, log) == read_jobs([tmp_path / "a"]) == read_jobs([tmp_path / "a", tmp_path / "b"])
    assert len(jobs) + log.skipped == 60 and len(jobs) > 30


@pytest.mark.parametrize(("saves", "hours"), [(False, 1), (True, 3)])
def test_a_job_that_goes_on_where_it_was_evicted_needed_all_its_attempts(tmp_path, saves, hours):
    tries = [timeline.Try(MONDAY, 2 * HOUR, 1011), timeline.Try(MONDAY + DAY, HOUR)]
    text = "".join(timeline.written(timeline.history, [timeline.Life(1, MONDAY, tries, saves)]))
    assert [job.seconds for job in read(tmp_path, text)[0]] == [hours * HOUR]


@pytest.mark.parametrize("name", ["startd_history.gz", "epoch_history.gz", "job.xml.gz"])
def test_attempts_are_not_taken_for_jobs(name):
    with pytest.raises(OwnerFactorError, match="give the access point's history"):
        read_jobs([LOGS / "commands-25" / name])


def test_jobs_keep_their_order_from_a_fifth_of_the_way_in_until_the_load_is_met(tmp_path):
    log, _ = read(tmp_path, swf(*((1, 3000 + n) for n in range(10))))
    jobs = submissions({hour * HOUR: range(2) for hour in range(12)}, HOUR, "medium", log)
    assert [job.seconds - 3000 for job in jobs] == [2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 2, 3]


@pytest.mark.parametrize(("log", "options"), [(swf, []), (history, ["--private"])])
def test_recommended_is_faster_than_stock_and_finishes_as_much(tmp_path, capsys, log, options):
    rows = [
        (f"pc{machine}", day + first * HOUR, day + last * HOUR, state)
        for machine in range(4)
        for day in range(END - 42 * DAY + 6 * machine * HOUR, END - DAY, DAY)  # in shifts
        for first, last, state in ((0, 6 + machine, "owner"), (6 + machine, 24, "free"))
    ]
    rng = random.Random(1)
    users = rng.choices((1, 10), (5, 1), k=300)
    jobs = tmp_path / "jobs"
    jobs.write_text(log(*((hours, round(hours * rng.uniform(2900, 3500))) for hours in users)))
    trace = str(save(tmp_path / "desks.csv", rows))
    assert main(["replay", trace, *ZONE, "--jobs", str(jobs), "--json", *options]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["job_log"]["users"], result["private"]) == (2, bool(options))
    runs = {(run["load"], run["policy"]): run for run in result["queue"] if not run["gate"]}
    for load in ("light", "medium", "full"):
        ours, stock = runs[load, "recommended"], runs[load, "stock"]
        assert ours["turnaround_hours"] < stock["turnaround_hours"]
        assert ours["lost_hours"] < stock["lost_hours"]
        assert ours["finished_hours"] > 0.99 * stock["finished_hours"]
