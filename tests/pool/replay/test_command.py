"""`ownerfactor replay` on a synthetic pool, checked against the cron and plain arithmetic."""

import csv
import json
import os
import random
import re
import subprocess
import sys
from collections import defaultdict
from datetime import datetime
from pathlib import Path
from statistics import fmean

import pytest

from ownerfactor.base.levels import DAY, HOUR, MINUTE, QUARTER
from ownerfactor.cli import main
from ownerfactor.condor.classad import plain
from ownerfactor.desktop.ad.assess import findings
from ownerfactor.desktop.history.store import merge_history
from tests.model.forecast.machines import BERLIN, at
from tests.sandbox.layers import CHECKOUT
from tests.synthetic import office_desktop

END = at("2024-04-10")  # summer time began ten days before
ZONE = ["--timezone", "Europe/Berlin"]
BIN = Path(sys.executable).parent


def intervals(name, seed, weeks=5):
    """With edges at odd seconds, and a few blips."""
    rng, rows = random.Random(seed), []
    for start, end, levels in office_desktop(weeks, END, seed=seed, zone=BERLIN):
        state = next(s for s in ("free", "owner", "off", "unknown") if getattr(levels, s))
        if state == "free" and rng.random() < 0.001:
            rows += [[name, start, start + 40, "owner"], [name, start + 40, end, state]]
        elif rows and rows[-1][3] == state:
            rows[-1][2] = end
        elif rows:
            rows[-1][2] = start + rng.randrange(200)
            rows.append([name, rows[-1][2], end, state])
        else:
            rows.append([name, start, end, state])
    return [row for row in rows if row[3] != "unknown"]


def save(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("machine", "start", "end", "state"), *rows])
    return path


def replay(folder, rows):
    trace, out = save(folder / "trace.csv", rows), folder / "forecasts.csv"
    command = [BIN / "ownerfactor", "replay", trace, *ZONE, "--json", "--forecasts", out]
    result = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    with out.open() as file:
        return result, {
            (row["machine"], int(row["time"]), int(row["hours"])): float(row["chance"])
            for row in csv.DictReader(file)
        }


@pytest.fixture(scope="module")
def rows():
    # The first machine's history is longer than the model's memory.
    return intervals("pc0", 0, 17) + [r for n in range(1, 6) for r in intervals(f"pc{n}", n)]


@pytest.fixture(scope="module")
def replayed(tmp_path_factory, rows):
    return replay(tmp_path_factory.mktemp("replay"), rows)


def test_its_forecasts_are_those_of_import_and_the_cron(tmp_path, rows, replayed):
    trace, state = save(tmp_path / "trace.csv", rows), str(tmp_path / "state")
    assert main(["import", str(trace), "--machine", "pc0", "--state-dir", state]) == 0
    forecasts = replayed[1]
    times = sorted(time for machine, time, hours in forecasts if (machine, hours) == ("pc0", 24))
    assert times[0] < END - 15 * DAY  # so both minute rows and quarter-hour rows are read
    for time in times[:: len(times) // 8]:
        command = [BIN / "ownerfactor-cron", "--state-dir", state, "--at", str(time)]
        ad = subprocess.check_output(command, text=True, env=os.environ | {"TZ": "Europe/Berlin"})
        for hours in (1, 4, 8, 24):
            (said,) = re.findall(rf"^OwnerFreeChance{hours}h = .*, ([\d.]+), undefined", ad, re.M)
            assert float(said) == round(forecasts["pc0", time, hours], 1)


def test_deleting_the_future_changes_no_forecast(tmp_path, rows, replayed):
    cut = END - 9 * DAY - 7 * HOUR
    past = [[name, start, min(end, cut), state] for name, start, end, state in rows if start < cut]
    _, forecasts = replay(tmp_path, past)
    assert max(time for _, time, _ in forecasts) == cut - HOUR
    assert forecasts == {key: replayed[1][key] for key in forecasts}


def test_deleting_the_future_does_not_change_the_ad(tmp_path, rows):
    now = END - 3 * DAY - 7 * HOUR + 5 * MINUTE
    whole = [row for row in rows if row[0] == "pc1"]
    past = [[name, start, min(end, now), state] for name, start, end, state in whole if start < now]
    ads = []
    for name, known in (("whole", whole), ("past", past)):
        trace = save(tmp_path / f"{name}.csv", known)
        main(["import", str(trace), "--state-dir", str(tmp_path / name)])
        ads.append(plain(findings(tmp_path / name, now)))
    assert ads[0]["OwnerFreeChance4h"] > 0
    assert ads[0] == ads[1]


def test_candidates_and_scores_follow_the_protocol(rows, replayed):
    result, forecasts = replayed
    by_machine = defaultdict(list)
    for name, *interval in rows:
        by_machine[name].append(interval)

    def seconds(name, start, end, states=("free", "owner", "off")):
        known = by_machine[name]
        return sum(max(0, min(b, end) - max(a, start)) for a, b, state in known if state in states)

    first = END - 0.6 * 17 * 7 * DAY
    expected, errors, at_random = set(), [], []
    for time in range(int(first + -first % 1800), END, 1800):
        evicted = {
            name: seconds(name, time, time + 4 * HOUR, ["free"]) < 4 * HOUR
            for name in by_machine
            if time > END - 22 * DAY  # before that, only one machine has 14 days
            and seconds(name, time - QUARTER, time, ["free"]) == QUARTER
            and seconds(name, time - 56 * DAY, time) >= 14 * DAY
            and seconds(name, time, time + 4 * HOUR) == 4 * HOUR
        }
        if len(evicted) < 2:
            continue
        expected |= {(name, time, 4) for name in evicted}
        errors += [(forecasts[name, time, 4] - (not hit)) ** 2 for name, hit in evicted.items()]
        local = datetime.fromtimestamp(time, BERLIN)
        if local.weekday() < 5 and 8 <= local.hour < 18:
            at_random.append(100 * fmean(evicted.values()))

    four = result["lengths"][1]
    assert expected == {key for key in forecasts if key[2] == 4}
    assert (four["hours"], four["forecasts"], four["decisions"]) == (4, len(errors), len(at_random))
    assert four["accuracy"]["forecast"]["brier"] == pytest.approx(fmean(errors), abs=1e-5)
    assert four["evictions"]["random"]["percent"] == pytest.approx(fmean(at_random), abs=1e-5)


def test_the_forecast_beats_the_flat_rate_and_no_policy_beats_the_oracle(replayed):
    for length in replayed[0]["lengths"]:
        accuracy, evictions = length["accuracy"], length["evictions"]
        assert accuracy["forecast"]["brier"] < accuracy["flat_rate"]["brier"]
        assert evictions["oracle"]["percent"] == min(e["percent"] for e in evictions.values())
        assert all(e["low"] <= e["percent"] <= e["high"] for e in evictions.values())


def test_every_json_field_is_documented(replayed):
    def fields(value):
        if isinstance(value, dict):
            return {*value, *fields(list(value.values()))}
        return set().union(*map(fields, value)) if isinstance(value, list) else set()

    page = (CHECKOUT / "docs" / "replay.md").read_text()
    assert {name for name in fields(replayed[0]) if f"`{name}`" not in page} == set()


def unused(tmp_path, days, names=("a", "b")):
    return str(save(tmp_path / "t.csv", [(n, END - days * DAY, END, "free") for n in names]))


def test_it_prints_tables_and_writes_a_page_and_names_stay_text(tmp_path, capsys):
    page, out = tmp_path / "replay.html", tmp_path / "out.csv"
    trace = unused(tmp_path, 15, ["=1+1", "b,c"])
    assert main(["replay", trace, *ZONE, "--html", str(page), "--forecasts", str(out)]) == 0
    assert re.search(r"Longest idle +0\.0 ", capsys.readouterr().out)
    assert "<html" in page.read_text()
    with out.open() as file:
        assert {row["machine"] for row in csv.DictReader(file)} == {"'=1+1", "b,c"}


@pytest.mark.parametrize(("days", "names"), [(13, "ab"), (60, "a")])
def test_too_little_history_is_explained(tmp_path, capsys, days, names):
    assert main(["replay", unused(tmp_path, days, names), *ZONE]) == 1
    assert "two or more machines" in capsys.readouterr().err


def test_too_much_history_is_refused_at_once(tmp_path, capsys):
    assert main(["replay", unused(tmp_path, 3650, range(301)), *ZONE]) == 1
    assert "3,010 years" in capsys.readouterr().err


def test_it_takes_what_export_writes(tmp_path, capsys):
    for seed in (1, 2):
        state = tmp_path / str(seed)
        merge_history(state, office_desktop(4, END, seed=seed, zone=BERLIN))
        where = ["--state-dir", str(state), "--machine", f"pc{seed}", "-o", f"{state}.csv"]
        assert main(["export", "--format", "intervals", *where]) == 0
    assert main(["replay", *map(str, tmp_path.glob("*.csv")), *ZONE, "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["machines"], result["end"]) == (2, END)
    assert result["lengths"][1]["accuracy"]["forecast"]["brier"] < 0.1


@pytest.mark.parametrize(("name", "why"), [("t.csv", "is an input"), ("no/o.csv", "cannot write")])
def test_a_bad_output_is_refused_before_the_work(tmp_path, capsys, name, why):
    assert main(["replay", unused(tmp_path, 1), *ZONE, "--forecasts", str(tmp_path / name)]) == 1
    assert why in capsys.readouterr().err
