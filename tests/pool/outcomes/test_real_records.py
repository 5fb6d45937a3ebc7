"""Records that real daemons wrote. logs/README.md says what happened to each job."""

import gzip
from itertools import combinations

import htcondor2
import pytest
from dateutil.tz import tzlocal

from ownerfactor.condor.job_history import text_blocks
from ownerfactor.pool.outcomes.event_log import EventLog
from tests.pool.outcomes.synthetic import LOGS

EVICTION = sorted((LOGS / "eviction").iterdir())
KILLED = LOGS / "startd-killed"


def seconds(hours):
    return round(3600 * hours)


def figures(result):
    times = (seconds(result[f"{name}_hours"]) for name in ("finished", "lost"))
    return result["attempts"], result["evictions"], *times


def causes(result):
    return {cause["cause"]: cause["evictions"] for cause in result["causes"]}


@pytest.mark.parametrize("size", range(1, len(EVICTION) + 1))
def test_any_mix_of_records_counts_each_attempt_once(outcomes, size):
    for paths in combinations(EVICTION, size):
        assert figures(outcomes(*paths)) == (3, 2, 45, 49), paths


@pytest.mark.parametrize("path", EVICTION, ids=lambda path: path.name)
def test_a_copy_adds_nothing_however_it_was_saved(outcomes, tmp_path, path):
    copy = tmp_path / "copy"
    copy.write_bytes(gzip.compress(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n")))
    assert figures(outcomes(copy)) == figures(outcomes(path, copy)) == (3, 2, 45, 49)


@pytest.mark.parametrize("name", ["epoch_history", "job.log", "EventLog"])
def test_a_suspension_is_the_only_hint_of_the_owner_before_htcondor_24_3(outcomes, name):
    result = outcomes(LOGS / "eviction" / name)
    assert causes(result) == {"probably_owner": 1, "unknown": 1}
    assert "For 2 evictions, the records cannot tell the owner" in " ".join(result["notes"])


def test_the_history_blames_no_machine_for_earlier_attempts(outcomes):
    result = outcomes(LOGS / "eviction/history")
    assert {m["machine"]: m["evictions"] for m in result["machines"]} == {None: 2, "localhost": 0}
    assert "The machine is not recorded for 2 attempts" in " ".join(result["notes"])


@pytest.mark.parametrize("pattern", ["epoch_history", "job.log", "*"])
def test_neither_a_lease_nor_a_removal_is_lost_work(outcomes, pattern):
    result = outcomes(*KILLED.glob(pattern))
    assert figures(result) == (2, 1, 0, 4)
    assert causes(result) == {"lost_contact": 1}
    assert (result["stopped"], round(3600 * result["stopped_hours"])) == (1, 69)


def test_a_startd_history_admits_that_it_misses_a_crash(outcomes):
    result = outcomes(KILLED / "startd_history")
    assert figures(result) == (1, 0, 0, 0)
    assert "leaves out attempts that ended in a crash" in result["notes"][0]


@pytest.mark.parametrize("name", ["epoch_history", "startd_history", "job.log", "EventLog"])
def test_a_file_that_is_being_written_gives_only_whole_attempts(outcomes, saved, name):
    text = (LOGS / "eviction" / name).read_text()
    cuts = range(len(text) // 2, len(text), len(text) // 60)
    seen = {figures(outcomes(saved(text[:cut]))) for cut in cuts}
    assert seen <= {(0, 0, 0, 0), (1, 1, 0, 42), (2, 2, 0, 49), (3, 2, 45, 49)}


def records(folder, pattern="*"):
    return sorted((LOGS / folder).glob(pattern))


@pytest.mark.parametrize("pattern", ["epoch*", "history*", "EventLog*", "job.*", "*"])
def test_every_form_tells_of_commands_checkpoints_and_a_parallel_job(outcomes, pattern):
    paths = records("commands-25", pattern)
    for files in [paths] if pattern in ("job.*", "*") else [[path] for path in paths]:
        result = outcomes(*files)
        assert causes(result) == {"owner": 11, "command": 3, "unknown": 1}
        assert (result["attempts"], result["stopped"], result["holds"]) == (30, 2, 1)
        assert (result["visits"]["survived"], seconds(result["visits"]["held_hours"])) == (5, 55)
        assert not any(file["unreadable"] for file in result["files"])


@pytest.mark.parametrize(
    ("pattern", "lost"), [("epoch_history*", 35 + 15), ("job.log*", 34 + 14), ("*", 35 + 15)]
)
def test_only_a_job_that_sent_files_back_keeps_its_work(outcomes, pattern, lost):
    """Of three with ON_EXIT_OR_EVICT, one was killed outright, and one had written nothing."""
    result = outcomes(*records("commands-25", pattern))
    assert [seconds(c["lost_hours"]) for c in result["causes"] if c["cause"] == "command"] == [lost]


def test_the_history_admits_that_it_takes_such_work_as_saved(outcomes):
    result = outcomes(LOGS / "commands-25/history.gz")
    assert "The work of 3 evictions is taken as saved" in " ".join(result["notes"])


@pytest.mark.parametrize(("folder", "holds"), [("policies-23", 3), ("policies-25", 4)])
def test_neither_a_jobs_own_policy_nor_its_retirement_is_an_eviction(outcomes, folder, holds):
    for size in (1, 2, 3, 4):
        for paths in combinations(records(folder), size):
            result = outcomes(*paths)
            assert result["evictions"] == 1, paths
            if any(path.name.startswith(("history", "job")) for path in paths):
                assert (result["attempts"], result["holds"], result["removals"]) == (7, holds, 6)


def test_the_event_log_gives_the_work_that_a_long_suspension_saved(outcomes, printed):
    for paths in (records("long-visit"), records("long-visit", "job.log")):
        visits = outcomes(*paths)["visits"]
        assert (visits["survived"], visits["survived_long"]) == (2, 1)
        hours = [visits[name] for name in ("held_hours", "saved_hours", "saved_hours_at_most")]
        assert list(map(seconds, hours)) == [14 + 650, 30 + 16, 30 + 16]
        assert "That saved 46 seconds of work" in " ".join(printed(*paths).split())


@pytest.mark.parametrize("name", ["epoch_history.gz", "history.gz"])
def test_an_ad_gives_only_the_most_that_it_can_have_saved(printed, name):
    text = " ".join(printed(LOGS / "long-visit" / name).split())
    assert "Jobs survived 2 visits, and were held suspended for 11.1 minutes" in text
    assert "saved up to 62 seconds of work" in text


def test_short_suspensions_save_nothing_that_stock_htcondor_would_not(printed):
    assert "no work counts as saved" in " ".join(printed(*records("commands-25")).split())


def test_text_logs_are_read_as_htcondors_own_bindings_read_them(tmp_path):
    text = "".join(text_blocks(LOGS / "commands-25/job.log.gz"))
    (path := tmp_path / "log").write_text(text)
    ours = EventLog([text], text, tzlocal()).by_job(0, {})
    theirs = [e for e in htcondor2.JobEventLog(str(path)).events(0) if e.type in (1, 4, 5, 9, 12)]
    assert len(theirs) > 50
    for event in theirs:
        code = event.get("ReasonCode") or event.get("HoldReasonCode")
        assert (event.timestamp, code) in [(e.time, e.code) for e in ours[f"{event.cluster}.0"]]
