import csv
import io
import json
import random

import pytest

from ownerfactor.base.errors import NoHistory
from ownerfactor.base.levels import DAY, FREE, HOUR, OFF, OWNER, UNKNOWN, Span
from ownerfactor.desktop.history.reader import read_history
from ownerfactor.desktop.history.store import merge_history
from ownerfactor.logs import read_machines
from ownerfactor.logs.times import parse_time
from tests.sandbox.layers import CHECKOUT
from tests.synthetic import office_desktop

T = 1_700_006_400  # 2023-11-15 00:00 UTC
TWO_MACHINES = f"""machine,start,end,state
a,{T},{T + 3 * HOUR},free
b,{T},{T + 2 * HOUR},owner
b,{T + 2 * HOUR},{T + 5 * HOUR},off
"""
HOSTILE = '=HYPERLINK("x"); 100%, <b>é'


def totals(state_dir):
    with read_history(state_dir) as history:
        return history.totals(0, history.end)


@pytest.fixture
def two_machines(tmp_path):
    path = tmp_path / "two.csv"
    path.write_text(TWO_MACHINES)
    return ["import", path, "--state-dir", tmp_path / "s"]


def test_import_fills_only_what_is_unknown_and_says_how_much(ownerfactor, two_machines, tmp_path):
    assert ownerfactor(*two_machines, "--machine=a") == "Added 3 hours of 'a' to the history.\n"
    said = ownerfactor(*two_machines, "--machine=b")
    assert "Added 2 hours" in said and "Left 3 hours alone" in said
    seen = totals(tmp_path / "s")
    assert seen[:3] == pytest.approx((3 * HOUR, 0, 2 * HOUR))
    assert seen.load_seen == seen.slots_seen == 0


def test_import_does_not_guess_the_machine(ownerfactor, two_machines):
    assert "2 machines (a, b); add --machine" in ownerfactor(*two_machines, status=1)
    assert "no machine named 'c'" in ownerfactor(*two_machines, "--machine=c", status=1)


def test_one_bad_line_imports_nothing(ownerfactor, two_machines, tmp_path):
    two_machines[1].write_text(TWO_MACHINES + "a,yesterday,today,free\n")
    assert "line 5" in ownerfactor(*two_machines, "--machine=a", status=1)
    with pytest.raises(NoHistory):
        totals(tmp_path / "s")


def test_import_reads_local_times_in_the_given_zone(ownerfactor, two_machines, tmp_path):
    two_machines[1].write_text("machine,start,end,state\na,2023-10-29,2023-10-30,free")
    ownerfactor(*two_machines, "--timezone=Europe/Berlin")
    assert totals(tmp_path / "s").free == pytest.approx(25 * HOUR)


@pytest.fixture
def mixed(tmp_path):
    """An hour sampled, an hour unknown, an hour imported, and half an hour half off."""
    sampled = OWNER._replace(load_seen=1, owner_load=1.5, cores=4, slots_seen=1, slot_owner=1)
    spans = [
        Span(T, T + HOUR, sampled),
        Span(T + 2 * HOUR, T + 3 * HOUR, FREE),
        Span(T + 3 * HOUR, T + 3 * HOUR + 900, OFF),
        Span(T + 3 * HOUR + 900, T + 3 * HOUR + 1800, sampled),
    ]
    merge_history(tmp_path / "mixed", spans)
    return ["export", "--state-dir", tmp_path / "mixed", f"--machine={HOSTILE}"]


def test_csv_leaves_what_was_not_seen_empty(ownerfactor, mixed):
    rows = list(csv.DictReader(io.StringIO(ownerfactor(*mixed, "--resolution=1h"))))
    columns = ("start", "end", "free", "owner", "off", "unknown", "owner_load", "slot_busy")
    assert [",".join(row[name] for name in columns) for row in rows] == [
        "2023-11-15T00:00:00Z,2023-11-15T01:00:00Z,0,1,0,0,1.5,0",
        "2023-11-15T01:00:00Z,2023-11-15T02:00:00Z,,,,1,,",
        "2023-11-15T02:00:00Z,2023-11-15T03:00:00Z,1,0,0,0,,",
        "2023-11-15T03:00:00Z,2023-11-15T03:30:00Z,0,0.5,0.5,0,1.5,0",
    ]
    assert rows[0]["machine"] == "'" + HOSTILE


def test_json_holds_the_same_as_csv_with_null_for_empty(ownerfactor, mixed):
    document = json.loads(ownerfactor(*mixed, "--format=json"))
    table = list(csv.DictReader(io.StringIO(ownerfactor(*mixed))))
    assert document["machine"] == HOSTILE
    assert len(table) == 210
    for row, cells in zip(document["rows"], table, strict=True):
        _, start, end, *numbers = cells.values()
        assert list(row.values()) == [start, end, *(float(n) if n else None for n in numbers)]


@pytest.mark.parametrize("length", ["2d", "2 days", "1d24h", "48 Hours"])
def test_a_range_is_spelled_like_any_other_length(ownerfactor, office, length):
    options = "--format=json", "--resolution", "1 hour", "--last", length
    rows = json.loads(ownerfactor("export", "--state-dir", office, *options))["rows"]
    assert parse_time(rows[-1]["end"], None) - parse_time(rows[0]["start"], None) == 2 * 86400


@pytest.mark.parametrize("options", [[], ["--resolution=1d"], ["--resolution=1y"]])
def test_rows_add_up_to_the_history_at_any_resolution(ownerfactor, office, options):
    rows = json.loads(ownerfactor("export", "--state-dir", office, "--format=json", *options))
    free = sum(
        (row["free"] or 0) * (parse_time(row["end"], None) - parse_time(row["start"], None))
        for row in rows["rows"]
    )
    assert free == pytest.approx(totals(office).free, rel=1e-5)


def test_detail_that_is_no_longer_kept_is_not_made_up(ownerfactor, office):
    options = ["--state-dir", office, "--last=30d", "--resolution=1m"]
    assert "only rows of 15 minutes" in ownerfactor("export", *options, status=1)


def test_a_vast_export_is_refused(ownerfactor, mixed):
    assert "100,000 rows" in ownerfactor(*mixed, "--last=2y", "--resolution=1m", status=1)


@pytest.mark.parametrize("seed", range(3))
def test_intervals_come_back_with_the_same_shares(ownerfactor, tmp_path, seed):
    rng, spans, start = random.Random(seed), [], T
    while start < T + 250 * DAY:  # long enough to have rows of every length
        end = start + rng.randint(1, rng.choice([50, 2000, DAY]))
        spans.append(Span(start, end, rng.choice([FREE, FREE, OWNER, OFF, UNKNOWN])))
        start = end
    merge_history(tmp_path / "old", spans)
    file = tmp_path / "intervals.csv"
    options = ["--format=intervals", f"--machine={HOSTILE}", "-o", file]
    ownerfactor("export", "--state-dir", tmp_path / "old", *options)
    ownerfactor("import", file, f"--machine={HOSTILE}", "--state-dir", tmp_path / "new")
    assert totals(tmp_path / "new")[:3] == pytest.approx(totals(tmp_path / "old")[:3], abs=0.01)


def test_a_change_of_state_within_a_row_keeps_its_second(ownerfactor, tmp_path):
    edges = [T + 7, T + 1000, T + 2013, T + 3059, T + 4001, T + 5005]
    states = [FREE, OWNER, UNKNOWN, OFF, FREE]
    spans = [Span(*span) for span in zip(edges, edges[1:], states, strict=False)]
    merge_history(tmp_path / "s", spans)
    file = tmp_path / "intervals.csv"
    ownerfactor("export", "--state-dir", tmp_path / "s", "--format=intervals", "-o", file)
    (read,) = read_machines([file], None, print).values()
    assert read == [s for s in spans if s.levels != UNKNOWN]


def test_a_visit_within_one_row_moves_to_its_middle(ownerfactor, tmp_path):
    spans = [Span(T, T + 61, FREE), Span(T + 61, T + 71, OWNER), Span(T + 71, T + 180, FREE)]
    merge_history(tmp_path / "s", spans)
    lines = ownerfactor("export", "--state-dir", tmp_path / "s", "--format=intervals").splitlines()
    assert lines[2].endswith(",2023-11-15T00:01:25Z,2023-11-15T00:01:35Z,owner")


def test_intervals_from_several_machines_feed_replay(ownerfactor, tmp_path):
    files = [tmp_path / f"{seed}.csv" for seed in range(3)]
    for seed, file in enumerate(files):
        merge_history(tmp_path / file.stem, office_desktop(5, T, seed=seed))
        options = ["--format=intervals", f"--machine=pc{seed}", "-o", file]
        ownerfactor("export", "--state-dir", tmp_path / file.stem, *options)
    result = json.loads(ownerfactor("replay", *files, "--timezone=UTC", "--json"))
    assert result["machines"] == 3
    assert result["lengths"][0]["decisions"] > 0


def test_the_manual_names_every_field(ownerfactor, mixed):
    manual = (CHECKOUT / "docs/import-and-export.md").read_text(encoding="utf-8")
    fields = ownerfactor(*mixed).splitlines()[0].split(",")
    assert [field for field in fields if f"`{field}`" not in manual] == []
