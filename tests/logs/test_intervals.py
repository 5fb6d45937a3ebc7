import gzip
import time
from zoneinfo import ZoneInfo

import pytest

from ownerfactor.base import text
from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.levels import FREE, OFF, OWNER, Span
from ownerfactor.logs import read_machines
from ownerfactor.logs.intervals import to_cell

BERLIN = ZoneInfo("Europe/Berlin")
HEADER = "machine,start,end,state\n"
A = "pc1,1700000000,1700003600,free\n"
B = "pc1,1700003600,1700007200,owner\n"
CLEAN = HEADER + A + B
MEANING = {"pc1": [Span(1700000000, 1700003600, FREE), Span(1700003600, 1700007200, OWNER)]}


@pytest.fixture
def read(tmp_path):
    def read(*contents, zone=None):
        paths = [tmp_path / f"{number}.csv" for number, _ in enumerate(contents)]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_machines(paths, zone, print)

    return read


SAVED_AS = {
    "clean": CLEAN,
    "gzip under any name": gzip.compress(CLEAN.encode()),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces round cells": CLEAN.replace(",", " , "),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "capitals": CLEAN.upper().replace("PC1", "pc1"),
    "all quoted": "".join('"' + row.replace(",", '","') + '"\n' for row in CLEAN.split()),
    "columns reversed": "".join(",".join(row.split(",")[::-1]) + "\n" for row in CLEAN.split()),
    "extra columns": f'n,{HEADER[:-1]},note\n1,{A[:-1]},"a, b\nc"\n2,{B}',
    "blank rows": f"\n{HEADER}\n,,,\n{A}  \n{B}\n",
    "title": f'Desk use; 2nd floor, "east"\n\n{CLEAN}',
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "comment": f"{HEADER}# checked, twice\n{A}{B}",
    "comment with no space": f"{HEADER}#checked twice\n{A}{B}",
    "a row commented out": CLEAN + "#pc1,1700007200,1700009000,off\n",
    "a machine commented out": CLEAN + "#pc2,1700007200,1700009000,off\n",
    "a numbered row commented out": f"n,{HEADER}1,{A}2,{B}# 3,pc1,1700007200,1700009000,off",
    "rows numbered with #": f"n,{HEADER}#1,{A}#2,{B}",
    "UTF-16, as PowerShell saves": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 with tabs, as Excel saves": CLEAN.replace(",", "\t").encode("utf-16"),
    "UTF-16, big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "a Windows code page": f"Büro \u2013 2. Stock\n{CLEAN}".encode("cp1252"),
    "a repeated row": CLEAN + A,
    "overlapping rows that agree": CLEAN + "pc1,1700000100,1700000200,free\n",
    "unsorted": HEADER + B + A,
    "files joined by cat": f"{HEADER}{A}\ufeff{HEADER}{B}",
    "one state in pieces": f"{HEADER}pc1,1700000000,1700000007,free\n"
    f"pc1,1700000007,1700003600,free\n{B}",
    "an empty interval": CLEAN + "pc1,1700000500,1700000500,off\n",
    "unknown time spelled out": CLEAN + "pc1,1700007200,1700009000,unknown\n",
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_means_the_same_however_it_was_saved(read, content):
    assert read(content) == MEANING


@pytest.mark.parametrize(
    "start",
    [
        "1700000000.0",
        "1700000000,00",
        "1,700,000,000",
        "1.700000000E+09",
        "1.700.000.000",
        "2023-11-14T22:13:20Z",
        "2023-11-14t22:13:20.1234567z",
        "2023-11-14 22:13:20 UTC",
        "2023-11-14T23:13:20+01:00",
        "2023-11-14T23:13:20+01",
        "2023-11-14 18:43:20 -0330",
        "20231114T221320Z",
        "2023-11-14 23:13:20",
        "2023/11/14 23:13:20",
        "14.11.2023 23:13:20",
        "14/11/2023 23:13:20",
        "11/14/2023 11:13:20 PM",
        "14-Nov-2023 23:13:20",
        "November 14, 2023, 11:13:20 p.m.",
        "14 Nove 2023 23:13:20 PM",
        "14.11.2023 23.13.20",
        "2023-11-14 231320",
        "2023-11-14 23:13:20 GMT+1",
        "20231114231320",
        "11/14/23 23:13:20",
        "14.11.23 23:13:20",
        "14-Nov-23 23:13:20",
        "14. 11. 2023 23:13:20",
        "2023 - 11 - 14  23:13:20",
        "14 / 11 / 2023 23:13:20",
        "Tue Nov 14 23:13:20 2023",
        "Tue Nov 14 23:13:20 CET 2023",
        "Tue, 14 Nov 2023 22:13:20 GMT",
        "Tuesday, November 14th, 2023 at 11:13:20 PM",
        "11/14/2023 11:13:20\u202fPM",
        "2023-11-14 23:13:20 CET",
        "2023-11-15 07:13:20 JST",
    ],
)
def test_a_time_means_the_same_however_it_was_written(read, start):
    assert read(CLEAN.replace("1700000000", f'"{start}"'), zone=BERLIN) == MEANING


@pytest.mark.parametrize(
    ("start", "end"),
    [("2023-11-14", "2023-11-14 24:00"), ("11/14/2023 12:00 AM", "11/15/2023 0:00")],
)
def test_midnight_may_be_written_several_ways(read, start, end):
    spans = read(f"{HEADER}pc1,{start},{end},off", zone=BERLIN)
    assert spans == {"pc1": [Span(1699916400, 1700002800, OFF)]}


@pytest.mark.parametrize(
    ("later", "start"), [("20/03/2023", 1675206000), ("03/20/2023", 1672614000)]
)
def test_one_clear_date_settles_the_order_of_day_and_month(read, later, start):
    rows = f"a,01/02/2023,01/02/2023 8:00,free\nb,{later},{later} 8:00,free\n"
    assert read(HEADER + rows, zone=BERLIN)["a"][0].start == start


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("pc1,1700003000,1700003500,off", "overlaps line 2"),
        ("pc1,1700009000,1700008000,free", "is before start"),
        ("pc1,1700008000,1700009000,asleep", "state 'asleep' is not one of"),
        ("pc1,1700008000,1700009000,#N/A", "state '#N/A' is not one of"),
        ("pc1,1700008000", "state '' is not one of"),
        (",1700008000,1700009000,free", "no name"),
        ("pc1\x1b[0m,1700008000,1700009000,free", "holds a control character"),
        ("pc1,1700008000,,free", "'' is not a time"),
        ("pc1,1700008000,nan,free", "'nan' is not a time"),
        pytest.param(f"pc1,1700008000,{int(time.time()) + 86400},free", "in the future", id="soon"),
        ("pc1,1700008000000,1700009000000,free", "not milliseconds"),
        ("pc1,1.70001E+09,1.70002E+09,free", "rounded by a spreadsheet"),
        ("pc1,45244.5,45244.75,free", "before 1980"),
        ("pc1,01/02/2023 08:00,01/02/2023 09:00,free", "the day or the month"),
        ("pc1,13/02/2023 08:00,02/14/2023 09:00,free", "the day or the month"),
        ("pc1,2023-02-30,2023-03-05,free", "not a real date"),
        ("pc1,2023-02-01 25:00,2023-03-05,free", "not a real date"),
        ("pc1,2023-02-01 13:00 am,2023-03-05,free", "not a real date"),
        ("pc1,2023-02-01 08:40-09:10,2023-03-05,free", "holds two times"),
        ("pc1,2023-02-01 08:00-09:00,2023-03-05,free", "holds two times"),
        ("pc1,2023-02-01 08:40 - 09:10,2023-03-05,free", "two times"),
        ("pc1,2023-02-01 08:40,17:15,free", "lacks its day, month or year"),
        ("pc1,March 2023,2023-04-05,free", "lacks its day, month or year"),
        ("pc1,Mon 2023-02-01,2023-03-05,free", "is a Wednesday"),
        ("pc1,2023-02-01 08:40 IST,2023-03-05,free", "several zones are called IST"),
        ("pc1,2023-02-01 08:40 XYZ,2023-03-05,free", "no time zone"),
        ("pc1,23-02-01 08:40,23-02-01 09:40,free", "the day or the month"),
        ("pc1,23/02/01 08:40,23/02/02 08:40,free", "the day or the month"),
        ("\u3003,1700008000,1700009000,free", "ditto mark"),
        ('pc1,1700008000,1700009000,free,"\npc1,1700009000,1700009900,off,"', "ditto mark"),
        ('",1700008000,1700009000,free\n",1700009000,1700009900,off', "ditto mark"),
        ("pc1,2023-10-29 02:30,2023-10-30,free", "came twice"),
        ("pc1,2023-03-26 02:30,2023-03-27,free", "was skipped"),
        ('pc1,1700008000,1700009000,free,"open\npc1,1700009000,1700009900,off', "as CSV"),
    ],
)
def test_a_bad_row_is_refused_with_its_line_number(read, row, message):
    with pytest.raises(OwnerFactorError, match=r"0\.csv, line 4: ") as refusal:
        read(CLEAN + row, zone=BERLIN)
    assert message in str(refusal.value)


def test_an_offset_that_looks_like_a_range_is_settled_by_the_other_cell(read):
    row = "pc1,2023-11-05 00:30-04:00,2023-11-05 02:30-05:00,off"
    assert read(HEADER + row, zone=BERLIN) == {"pc1": [Span(1699158600, 1699169400, OFF)]}


def test_a_zones_name_settles_the_hour_that_comes_twice(read):
    row = "pc1,2023-10-29 02:30 CEST,2023-10-29 02:30 CET,off"
    expected = {"pc1": [Span(1698539400, 1698543000, OFF)]}
    assert read(HEADER + row, zone=BERLIN) == read(HEADER + row) == expected


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("büro", "cp1252"), ("büro", "utf-16"), ("ПК-17" * 7, "utf-8"), ("計算機", "utf-8")],
)
def test_a_name_survives_its_encoding(read, name, encoding):
    assert list(read(CLEAN.replace("pc1", name).encode(encoding))) == [name]


def test_a_machine_named_like_a_number_is_no_comment(read):
    assert list(read(CLEAN + A.replace("pc1", "#12"))) == ["#12", "pc1"]


def test_line_numbers_count_titles_and_blank_rows(read):
    with pytest.raises(OwnerFactorError, match="line 6: "):
        read(f"Title\n\n{HEADER}\n{A}pc1,soon,later,free\n")


def test_a_time_with_no_offset_needs_a_zone(read):
    with pytest.raises(OwnerFactorError, match=r"line 2: .*--timezone"):
        read(HEADER + "pc1,2023-11-14 08:00,2023-11-14 09:00,free")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no free, owner or off time"),
        (A + B, "no header"),
        (HEADER, "no free, owner or off time"),
        (CLEAN.replace("end", "stop"), "line 1: no column is named end"),
        (CLEAN.replace("state", "state,start"), "two columns are named start"),
        (bytes(range(256)), "no header"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "damaged gzip"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(read, content, message):
    with pytest.raises(OwnerFactorError, match=message):
        read(content)


def test_the_size_limit_counts_text_after_decompression(read, monkeypatch):
    monkeypatch.setattr(text, "MAX_MIB", 1)
    with pytest.raises(OwnerFactorError, match="more than 1 MiB"):
        read(gzip.compress((CLEAN + "\n" * 2**20).encode()))


def test_a_machine_may_be_spread_over_files(read):
    assert read(HEADER + B, HEADER + A) == MEANING


def test_an_overlap_between_files_names_both(read):
    with pytest.raises(OwnerFactorError, match=r"1\.csv, line 2: .* line 3 of .*0\.csv"):
        read(CLEAN, HEADER + B.replace("owner", "off"))


@pytest.mark.parametrize("name", ["=1+1", "@home", "-x", "'=quoted", "'plain", "#12", "büro"])
def test_a_name_guarded_against_spreadsheets_is_read_back_whole(read, name):
    assert to_cell(name)[0] not in "=+-@"
    assert list(read(CLEAN.replace("pc1", to_cell(name)))) == [name]
