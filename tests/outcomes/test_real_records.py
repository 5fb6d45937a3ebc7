"""Records that real daemons wrote. logs/README.md says what happened to each job."""

import gzip
from itertools import combinations

import pytest

from tests.outcomes.synthetic import LOGS

EVICTION = sorted((LOGS / "eviction").iterdir())
KILLED = LOGS / "startd-killed"


def figures(result):
    seconds = (round(3600 * result[f"{name}_hours"]) for name in ("finished", "lost"))
    return result["attempts"], result["evictions"], *seconds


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
