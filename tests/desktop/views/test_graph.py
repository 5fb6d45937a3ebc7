import subprocess
import time

import pytest

from ownerfactor.base import palette, words
from ownerfactor.base.levels import DAY, FREE, HOUR, OFF, OWNER, Span
from ownerfactor.desktop.ad.assess import findings
from ownerfactor.desktop.history.reader import read_history
from ownerfactor.desktop.history.store import merge_history
from ownerfactor.desktop.views.graphs import GRAPHS
from ownerfactor.desktop.views.window import Window, latest, parse_past_time, window_length
from tests.desktop.views.png import colours_across
from tests.synthetic import office_desktop

MIDNIGHT = 1_700_006_400
MID_PLOT = 150  # pixels from the top of a picture
COLOURS = {
    "free": palette.FREE,
    "owner": palette.OWNER,
    "off": palette.OFF,
    "gap": palette.UNKNOWN,
    "jobs": palette.CONDOR,
}
IDLE = FREE._replace(load_seen=1, cores=4, slots_seen=1, slot_unclaimed=1)
BUSY = IDLE._replace(condor_load=4, slot_unclaimed=0, slot_busy=1)
HOSTILE = "-a:b\\:c 'd' \"e\" 100%s $(touch pwned) `touch pwned` <b>&é\\l"


def seen_in(path):
    return colours_across(path.read_bytes(), MID_PLOT, COLOURS)


def hours(end, *levels):
    """An hour of each, up to `end`. None is a gap."""
    starts = range(end - len(levels) * HOUR, end, HOUR)
    return [Span(t, t + HOUR, each) for t, each in zip(starts, levels, strict=True) if each]


@pytest.mark.parametrize(
    ("suffix", "magic"), [("png", b"\x89PNG"), ("SVG", b"<?xml"), ("pdf", b"%PDF")]
)
def test_the_extension_picks_the_format(ownerfactor, office, tmp_path, suffix, magic):
    ownerfactor("graph", "--state-dir", office, "-o", tmp_path / f"g.{suffix}")
    assert (tmp_path / f"g.{suffix}").read_bytes().startswith(magic)


@pytest.mark.parametrize("last", ["1m", "1h", "36h", "30d", "2y"])
def test_every_graph_draws_at_every_range(ownerfactor, office, tmp_path, last):
    for name in GRAPHS:
        ownerfactor("graph", name, "--last", last, "--state-dir", office, "-o", tmp_path / "g.png")
        assert len((tmp_path / "g.png").read_bytes()) > 5000


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("presence", ["free", "gap", "free", "off", "owner"]),
        ("slots", ["jobs", "gap", "free", "gap"]),
        ("overview", ["jobs", "gap", "free", "gap"]),
        ("load", ["jobs", "gap"]),
    ],
)
def test_a_gap_does_not_look_like_idle_time(ownerfactor, tmp_path, name, expected):
    merge_history(tmp_path / "s", hours(MIDNIGHT, BUSY, None, IDLE, OFF, OWNER))
    options = ["--last", "5h", "--at", MIDNIGHT, "--state-dir", tmp_path / "s"]
    ownerfactor("graph", name, *options, "-o", tmp_path / "g.png")
    runs = seen_in(tmp_path / "g.png")
    assert [colour for colour, _ in runs] == expected
    # Only presence knows anything of the last two hours: one off, one imported.
    gaps = sum(width for colour, width in runs if colour == "gap")
    assert gaps / runs[0][1] == pytest.approx(1 if name == "presence" else 3, rel=0.05)


def test_an_old_imported_history_shows_its_last_week_of_presence(ownerfactor, tmp_path):
    spans = [Span(MIDNIGHT - 9 * DAY, MIDNIGHT - DAY, FREE), Span(MIDNIGHT - DAY, MIDNIGHT, OWNER)]
    merge_history(tmp_path / "s", spans)
    ownerfactor("graph", "--state-dir", tmp_path / "s", "-o", tmp_path / "g.png")
    (first, free), (second, owner) = seen_in(tmp_path / "g.png")
    assert (first, second, round(free / owner)) == ("free", "owner", 6)


def test_a_few_seconds_of_sampling_fill_the_picture(ownerfactor, machine, tmp_path):
    sampler = machine.sampler(OWNERFACTOR_INTERVAL=1)
    machine.record(sampler, 4)
    sampler.close()
    with read_history(machine.state_dir) as history:
        assert latest(history, int(time.time())).seconds < 60
    ownerfactor("graph", "presence", "--state-dir", machine.state_dir, "-o", tmp_path / "g.png")
    assert sum(width for name, width in seen_in(tmp_path / "g.png") if name == "free") > 800


def test_legends_give_the_ads_own_numbers(tmp_path):
    now = MIDNIGHT + 12 * HOUR + 17
    merge_history(tmp_path, office_desktop(6, now))
    with read_history(tmp_path) as history:
        notes = [
            note
            for graph in GRAPHS.values()
            for days in (1, 7, 30, 365)
            for note in graph(history, Window(now - days * DAY, now)).notes
        ]
    legend = {words[0]: float(words[2]) for words in map(str.split, notes) if words[1] == "="}
    ad = findings(tmp_path, at=now)
    assert len(legend) == 9
    assert legend == {name: ad[name] for name in legend}


def test_the_owner_factor_line_ends_at_the_advertised_value(ownerfactor, office, tmp_path):
    options = ["--state-dir", office, "-o", tmp_path / "g.png", "--print-command"]
    command = ownerfactor("graph", "factor", *options).strip()
    printed = subprocess.check_output(
        f"LC_ALL=C {command} VDEF:score=layer1,LAST PRINT:score:%lf", shell=True, text=True
    )
    assert float(printed.split()[-1]) == pytest.approx(findings(office)["OwnerFactor"], abs=0.002)


@pytest.mark.parametrize("name", GRAPHS)
def test_the_printed_command_runs_whatever_the_names(ownerfactor, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    # At midnight the live archive has no unfinished row, which only the command would draw grey.
    monkeypatch.setattr(time, "time", lambda: MIDNIGHT)
    merge_history(tmp_path / HOSTILE, hours(MIDNIGHT, BUSY, None, IDLE))
    options = [name, "--last=3h", f"--state-dir={HOSTILE}", f"--title={HOSTILE}\n"]
    ownerfactor("graph", *options, "-o", "ours.png")
    command = ownerfactor("graph", *options, f"--output={HOSTILE}.png", "--print-command")
    assert command.startswith("rrdtool graph ") and command.count("\n") == 1
    assert " --end=now " in command
    assert not (tmp_path / f"{HOSTILE}.png").exists()

    subprocess.run(command.replace("--end=now", f"--end={MIDNIGHT}"), shell=True, check=True)
    assert len(list(tmp_path.iterdir())) == 3
    assert seen_in(tmp_path / f"{HOSTILE}.png") == seen_in(tmp_path / "ours.png") != []


def test_a_file_that_cannot_be_written_is_an_error(ownerfactor, office, tmp_path):
    target = tmp_path / "missing" / "g.png"
    assert str(target) in ownerfactor("graph", "--state-dir", office, "-o", target, status=1)


def test_an_unknown_extension_is_refused(ownerfactor, office, tmp_path):
    message = ownerfactor("graph", "--state-dir", office, "-o", tmp_path / "g.jpg", status=1)
    assert ".png, .svg or .pdf" in message


@pytest.mark.parametrize("text", ["7", "0d", "3y", "-1d", "1e9d", "6mo", ""])
def test_a_range_needs_a_unit_and_a_sane_size(text):
    with pytest.raises(ValueError, match="a length from 1m to 2y"):
        window_length(text)


@pytest.mark.parametrize(
    "text", ["1706686200", "2024-01-31T07:30Z", "2024-01-31T08:30", "31 Jan 2024 8:30"]
)
def test_a_time_is_spelled_as_in_a_file_and_is_local_by_default(local_zone, text):
    local_zone("Europe/Berlin")
    assert parse_past_time(text) == 1706686200


@pytest.mark.parametrize(
    ("text", "cause"),
    [("01/02/2024", "ambiguous"), ("2023-10-29T02:30", "twice"), ("2999-01-01", "a past time")],
)
def test_a_doubtful_time_is_refused_with_its_cause(local_zone, text, cause):
    local_zone("Europe/Berlin")
    with pytest.raises(ValueError, match=cause):
        parse_past_time(text)


def test_a_range_across_a_clock_change_names_both_zones(local_zone):
    local_zone("Europe/Berlin")
    assert words.zone(MIDNIGHT - 30 * DAY, MIDNIGHT) == "CEST (UTC+02:00) and CET (UTC+01:00)"
