"""The files in logs/ were written by HTCondor 23.9.6."""

import gzip
import json
import re
from pathlib import Path

import pytest

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.condor.job_history import entries, is_history, text_blocks, with_rotations

LOGS = Path(__file__).parent / "logs"
EPOCHS = (LOGS / "eviction/epoch_history").read_text()
STARTS = [1798274666, 1798274724, 1798274736]
START = "JobCurrentStartDate"


def starts(blocks):
    return [entry.number(START) for entry in entries(blocks, [START])]


@pytest.mark.parametrize(
    "data",
    [
        EPOCHS.encode(),
        gzip.compress(EPOCHS.encode()),
        EPOCHS.replace("\n", "\r\n").encode("utf-8-sig"),
        EPOCHS.replace("\n", "\r\n").encode("utf-16"),
        EPOCHS.replace("\n", "\n\n").encode(),
        EPOCHS.rstrip().encode(),
        EPOCHS.replace("Rank = 0.0", 'Rank = 2 * Cpus\nArgs = "*** EPOCH *"').encode(),
        re.sub(r"\*\*\* .*", "", EPOCHS).encode(),
        re.sub(r"\*\*\* .*", "", EPOCHS).rstrip().encode(),
        f"{EPOCHS}{START} = 5\n*** INPUT ClusterId=1\n".encode(),
        (LOGS / "eviction/startd_history").read_bytes(),
        re.sub(r"\*\*\* .*\n", "", EPOCHS).encode(),
        re.sub(r"\*\*\* .*\n", "", EPOCHS, count=1).encode(),
    ],
    ids=[
        "plain",
        "gzip",
        "crlf",
        "utf-16",
        "spaced",
        "unended",
        "stars",
        "long",
        "long-unended",
        "others",
        "startd",
        "joined",
        "joined-then-banners",
    ],
)
def test_each_form_gives_the_same_entries(tmp_path, data):
    (path := tmp_path / "history").write_bytes(data)
    assert is_history(next(text_blocks(path)))
    assert starts(text_blocks(path)) == STARTS


@pytest.mark.parametrize("text", [EPOCHS, re.sub(r"\*\*\* .*", "", EPOCHS)], ids=["file", "long"])
def test_a_block_may_end_anywhere(text):
    for cut in [*range(4300, 5000), *range(9000, 9700)]:
        assert starts([text[:cut], text[cut:]]) == STARTS


@pytest.mark.parametrize("name", ["history.json.gz", "history.xml.gz", "history.joined.gz"])
def test_each_of_htcondors_forms_gives_the_same_values(name):
    def values(name, size):
        text = "".join(text_blocks(LOGS / "commands-25" / name))
        blocks = [text[:2000], *(text[i : i + size] for i in range(2000, len(text), size))]
        names = ["ActivationDuration", "RemoteWallClockTime", "Cmd", "ClusterId", "ExitBySignal"]
        return {
            e.whole("ClusterId"): (*map(e.number, names), e.text("Cmd"), e.is_true(names[-1]))
            for e in entries(blocks, names)
        }

    assert values(name, 997) == values("history.gz", 10**6) and len(values(name, 10**6)) == 11


def test_a_damaged_or_unfinished_ad_is_an_empty_entry():
    ad = json.dumps({"ClusterId": 1, "Args": 'a "}" {', START: 5})
    assert starts([f"[{ad}, {ad.replace('5', '?')}, {ad}, {ad[:-3]}"]) == [5, None, 5, None]
    assert starts([f"{EPOCHS}{START} = 17"]) == [*STARTS, None]


def test_values_are_numbers_or_text_only_when_they_are_plainly_so():
    text = 'Cmd = "/bin/a"\nexpectedRUNTIME = "60"\nRequestDisk = DiskUsage\nRank = nan\n'
    (entry,) = entries([text], ["Cmd", "RequestDisk", "Rank", "ExpectedRuntime"])
    assert (entry.text("Cmd"), entry.number("ExpectedRuntime")) == ("/bin/a", 60)
    assert [entry.number(name) for name in ("RequestDisk", "Rank", "Absent")] == [None] * 3
    assert entry.text("RequestDisk") == ""


def test_one_name_may_begin_another():
    names = ["DiskUsage", "DiskUsage_RAW", "Disk"]
    found = next(entries([EPOCHS], names))
    assert found == {"DiskUsage": "45", "DiskUsage_RAW": "43"}


def test_a_cut_gzip_file_is_named(tmp_path):
    (path := tmp_path / "history.gz").write_bytes(gzip.compress(EPOCHS.encode())[:-20])
    with pytest.raises(OwnerFactorError, match=r"history\.gz is a damaged gzip file"):
        starts(text_blocks(path))


def test_rotated_files_come_oldest_first(tmp_path):
    names = ["history.20260101T000000", "history.20260301T120000", "history"]
    for name in [*names, "history.12.0", "epoch_history"]:
        (tmp_path / name).touch()
    assert [path.name for path in with_rotations(tmp_path / "history")] == names
