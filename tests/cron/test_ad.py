"""What the cron prints, read by HTCondor's own parser."""

import json
import os
import re
import shlex
import subprocess
import time
from importlib import resources

import classad2
import pytest

from ownerfactor.base.levels import DAY, FREE, HOUR, OFF, OWNER, Levels, Span
from ownerfactor.condor.classad import render
from ownerfactor.desktop.history.store import merge_history
from ownerfactor.model.catalog import ATTRIBUTES
from tests.fake_machine import NOON
from tests.model.forecast import machines
from tests.synthetic import office_desktop

UNDEFINED = classad2.Value.Undefined
EXPIRING = [name for name in ATTRIBUTES if name.startswith(("OwnerFreeChance", "OwnerSpare"))]


def cron(state_dir, *options):
    command = ["ownerfactor-cron", "--state-dir", state_dir, *options]
    text = subprocess.check_output(command, text=True)
    ad = classad2.parseOne(text)
    assert text.endswith("\n")
    assert len(ad) == text.count("\n")
    assert set(ad) <= set(ATTRIBUTES)
    assert isinstance(ad["OwnerFactor"], float)
    assert ad["OwnerFactorReason"]
    return ad


def test_long_term_values_follow_their_definitions(tmp_path):
    working = Levels(owner=1, load_seen=1, owner_load=3, cores=4, slots_seen=1, slot_owner=1)
    idle = Levels(free=1, load_seen=1, cores=4, slots_seen=1, slot_busy=1)
    spans = [
        Span(NOON - 100 * DAY, NOON - 90 * DAY, OWNER),
        Span(NOON - 30 * DAY, NOON - 20 * DAY, FREE),  # imported: no load, which is not zero load
        Span(NOON - 20 * DAY, NOON - 10 * DAY, OFF),
        Span(NOON - 8 * DAY, NOON - 6 * DAY, working._replace(any_owner=1, any_suspended=0.5)),
        Span(NOON - 6 * DAY, NOON, idle),
    ]
    merge_history(tmp_path, spans)
    expected = {
        "OwnerFactor": round(16.5 / 19, 2),
        "OwnerFactor1d": 1,
        "OwnerFactor7d": round(6 / 7, 2),
        "OwnerFactor30d": round(16 / 18, 2),
        "OwnerFactor365d": round(16 / 28, 2),
        "OwnerCoverage30d": 18 / 30,
        "OwnerStatePercent30d": 25,
        "OwnerSuspendedPercent30d": round(12.5),
        "OwnerLoad7d": round(3 / 7, 1),
        "OwnerLoad30d": round(6 / 8, 1),
        "OwnerSampleTime": NOON,
        "OwnerUpdateInterval": 120,
        "OwnerFactorStatus": "ok",
    }
    ad = cron(tmp_path, f"--at={NOON}", "--update-interval=120")
    assert {name: ad[name] for name in expected} == pytest.approx(expected, abs=1e-6)


def test_imported_time_has_no_load_and_no_slot_state(tmp_path):
    merge_history(tmp_path, [Span(NOON - 2 * DAY, NOON, FREE)])
    ad = cron(tmp_path, f"--at={NOON}")
    assert ad["OwnerFactorStatus"] == "learning"
    assert not [name for name in ad if "Load" in name or "Percent" in name or "Spare" in name]


def test_the_past_reads_the_same_whatever_came_after_it(tmp_path):
    spans = office_desktop(5, NOON)
    for at in (NOON - 20 * DAY + 6 * HOUR, NOON - 3 * DAY):
        merge_history(tmp_path / "whole", spans)
        merge_history(
            tmp_path / str(at), [s._replace(end=min(s.end, at)) for s in spans if s[0] < at]
        )
        whole, cut = (cron(tmp_path / name, f"--at={at}") for name in ("whole", str(at)))
        assert {name: str(whole[name]) for name in whole} == {name: str(cut[name]) for name in cut}


@pytest.mark.parametrize(
    ("name", "status"), [("missing", "learning"), ("file/x", "error"), ('q"\\\n\u00e9', "learning")]
)
def test_with_no_history_the_ad_is_neutral_and_paths_stay_text(tmp_path, name, status):
    (tmp_path / "file").touch()
    ad = cron(tmp_path / name)
    about_the_cron = {"OwnerCronTime", "OwnerFactorVersion"}
    assert set(ad) - about_the_cron == {"OwnerFactor", "OwnerFactorStatus", "OwnerFactorReason"}
    assert (ad["OwnerFactor"], ad["OwnerFactorStatus"]) == (0.5, status)


def test_a_broken_htcondor_configuration_still_gives_an_ad(fake_tool):
    fake_tool("condor_config_val", "echo 'Configuration Error \"x\"' >&2; exit 1")
    ad = classad2.parseOne(subprocess.check_output("ownerfactor-cron", text=True))
    assert (ad["OwnerFactor"], ad["OwnerFactorStatus"]) == (0.5, "error")


def test_stale_history_keeps_its_score_and_has_no_forecast(tmp_path):
    merge_history(tmp_path, [Span(NOON - 12 * DAY, NOON - 2 * DAY, FREE)])
    ad = cron(tmp_path, f"--at={NOON}")
    assert (ad["OwnerFactorStatus"], ad["OwnerSampleTime"]) == ("stale", NOON - 2 * DAY)
    assert ad["OwnerFactor"] == round(10.5 / 11, 2)
    assert not {"OwnerFactor1d", *EXPIRING} & set(ad)


def test_history_far_ahead_of_the_clock_is_an_error_with_no_forecast(tmp_path):
    now = int(time.time())
    merge_history(tmp_path, [Span(now, now + 9 * DAY, FREE)])
    ad = cron(tmp_path)
    assert (ad["OwnerFactorStatus"], "OwnerFreeChance" in ad) == ("error", False)


def test_forecasts_expire(tmp_path):
    now = int(time.time())
    merge_history(tmp_path, [Span(now - 9 * DAY, now, Levels(free=1, load_seen=1, cores=4))])
    fresh, old = cron(tmp_path), cron(tmp_path, f"--at={now - 1201}")
    assert all(fresh.eval(name) > 0 for name in EXPIRING)
    assert [old.eval(name) for name in EXPIRING] == [UNDEFINED] * 6


def test_an_overnight_job_is_safe_only_if_it_ends_before_the_owner_comes(tmp_path):
    merge_history(tmp_path, machines.spans_of(machines.nine_to_five, "2024-01-01", "2024-03-13"))
    evening = machines.at("2024-03-12 19:00")
    command = ["ownerfactor-cron", "--state-dir", tmp_path, f"--at={evening}"]
    text = subprocess.check_output(command, text=True, env=os.environ | {"TZ": "Europe/Berlin"})
    ad = classad2.parseOne(text.replace("time()", "0"))
    jobs = (classad2.ClassAd({"ExpectedRuntime": hours * HOUR}) for hours in (8, 24))
    until_three, until_evening = (classad2.ExprTree("OwnerFreeChance").eval(ad, j) for j in jobs)
    assert until_three > 0.95
    assert until_evening < 0.25


def test_one_query_tells_of_the_present_only(tmp_path):
    merge_history(tmp_path, office_desktop(6, int(time.time())))
    command = ["ownerfactor-cron", "--state-dir", tmp_path]
    text = subprocess.check_output(command, text=True)
    chances = re.findall(r"^OwnerFreeChance\d+h = ifThenElse\(time\(\) < \d+, (.*),", text, re.M)
    assert len(chances) == 4 and all(re.fullmatch(r"[01]\.\d", chance) for chance in chances)
    assert not re.search(r"\.\d{3}|{\d", text)


def test_numbers_that_classads_would_misread_become_undefined():
    assert render({"A": float("nan"), "B": float("inf")}) == "A = undefined\nB = undefined\n"


def test_the_cron_loads_nothing_that_it_does_not_need(tmp_path):
    merge_history(tmp_path, office_desktop(1, int(time.time())))
    drop_in = resources.files("ownerfactor.cron").joinpath("execute.conf").read_text()
    line = re.search('ownerfactor_ARGS = "(.*)"', drop_in.replace("\\\n", ""))[1]
    line = line.replace("$(OWNERFACTOR_STATE_DIR)", str(tmp_path))
    arguments = shlex.split(re.sub(r"\$\w*\([\w:]+\)", "120", line))
    traced = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    command = ["ownerfactor-cron", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, env=traced)
    loaded = set(done.stderr.split())
    assert "rrdtool" in loaded
    assert not {"psutil", "rich", "jinja2", "schedule", "logging", "subprocess"} & loaded
    assert classad2.parseOne(done.stdout)["OwnerUpdateInterval"] == 120


def test_status_tells_the_same_as_the_cron_and_what_the_signals_see(machine):
    machine.wall = time.time() - 120
    merge_history(machine.state_dir, office_desktop(6, int(machine.wall)))
    machine.session(2, owner=True)
    command = ["ownerfactor", "status", "--state-dir", machine.state_dir]
    status, ad = json.loads(subprocess.check_output([*command, "--json"])), cron(machine.state_dir)
    for name in {name for name in ad if not re.match("Owner(FactorReason|Cron)", name)}:
        step = 1 if "Percent" in name else 0.01 if "Factor" in name else 0.1
        assert status[name] == pytest.approx(ad.eval(name), abs=0.51 * step), name
    assert (status["OwnerPresent"], round(status["OwnerLoad"])) == (True, 2)
    assert status["signals"]["load"]["present"] is True
    assert status["track_record"]["brier"] < status["track_record"]["flat_brier"]
    text = subprocess.check_output(command, text=True, env=os.environ | {"LC_ALL": "C"})
    assert f"OwnerFactor {status['OwnerFactor']:.2f}" in text
    assert "The owner is here" in text
    assert "came true" in text
