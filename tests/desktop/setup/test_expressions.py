"""The drop-ins' expressions, as HTCondor 25's own parser and evaluator take them."""

import time
from datetime import datetime, timezone

import classad2
import htcondor2  # noqa: F401 (adds HTCondor's own functions, such as split, to classad2)
import pytest

from ownerfactor.base.levels import DAY, FREE, HOUR, OWNER, Span
from ownerfactor.condor.classad import plain
from ownerfactor.desktop.ad.assess import assess
from ownerfactor.desktop.history.store import merge_history

POLICY = ("START", "IS_OWNER", "WANT_SUSPEND", "SUSPEND", "CONTINUE", "PREEMPT")
EVERYTHING = (
    *("--min-chance=0.5", "--yield-load=16", "--start-load=2", "--busy-file=/busy"),
    *("--day-cpus=4", "--learned-cpus", "--evict-surplus", "--keep-suspended=12h"),
)
IDLE_MACHINE = {
    **{"State": "Unclaimed", "Activity": "Idle", "KeyboardIdle": 9999, "LoadAvg": 0.0},
    **{"CondorLoadAvg": 0.0, "TotalLoadAvg": 0.0, "TotalCondorLoadAvg": 0.0},
    **{"PartitionableSlot": True, "SlotID": 1, "Cpus": 6, "TotalSlotCpus": 6, "TotalCpus": 6.0},
    **{"ClockDay": 2, "ClockMin": 600},
}
JOB = {"JobUniverse": 5, "RequestCpus": 1}


def evaluate(knobs, name, job=None, **values):
    slot = classad2.ClassAd(IDLE_MACHINE | values)
    for knob in (*POLICY, name, *knobs.get("STARTD_ATTRS", "").replace(",", " ").split()):
        if knob not in values:  # What a cron prints wins over the configuration.
            slot[knob] = classad2.ExprTree(str(knobs[knob.upper()]))
    return classad2.ExprTree(name).eval(slot, classad2.ClassAd(job or {}))


def test_with_no_option_the_sites_policy_is_untouched(configured):
    knobs = configured("execute", site="START = Mine\nPREEMPT = Theirs")
    for mine in (True, False):
        assert evaluate(knobs, "PREEMPT", JOB, Theirs=mine) is mine
        assert evaluate(knobs, "START", JOB, Mine=mine, OwnerFreeChance=0.0) is mine


@pytest.mark.parametrize("site", ["IS_OWNER = START =?= false", "use POLICY:DESKTOP"])
def test_each_policy_refuses_jobs_without_making_the_machine_look_owned(configured, site):
    knobs = configured("execute", *EVERYTHING, site=site)
    fine = {"OwnerFreeChance": 0.9, "OwnerLoad": 1.0, "OwnerHostBusy": False, "OwnerSpareCpus": 6}
    unknown = classad2.Value.Undefined
    assert evaluate(knobs, "START", JOB, **fine) is True
    for objection in (
        {"OwnerFreeChance": 0.49},
        {"OwnerFreeChance": unknown},
        {"OwnerLoad": 2.1},
        {"OwnerLoad": unknown, "TotalLoadAvg": 3.0},
        {"OwnerHostBusy": True},
        {"OwnerHostBusy": unknown},
        {"OwnerSpareCpus": 0},
        {"Cpus": 2},
    ):
        assert evaluate(knobs, "START", JOB, **fine | objection) is False, objection
        assert evaluate(knobs, "OwnerNow", **fine | objection) is False, objection


def test_the_desktop_policy_still_sees_the_keyboard(configured):
    knobs = configured("execute", *EVERYTHING, site="use POLICY:DESKTOP")
    assert evaluate(knobs, "OwnerNow", KeyboardIdle=5) is True


@pytest.mark.parametrize(
    ("options", "day_minutes", "night_minutes"),
    [
        ((), (480, 959), (0, 479, 960)),
        (("--day-hours=09:08 - 17:09",), (548, 1028), (547, 1029)),
        (("--day-hours=22:00-6:30",), (1320, 0, 389), (390, 1319)),
        (("--day-hours=00:00-24:00",), (0, 1439), ()),
    ],
)
def test_day_begins_and_ends_on_the_minute(configured, options, day_minutes, night_minutes):
    knobs = configured("execute", "--day-cpus=04", *options)
    lent = {m: evaluate(knobs, "OwnerLentCpus", ClockMin=m) for m in (*day_minutes, *night_minutes)}
    assert lent == dict.fromkeys(day_minutes, 4) | dict.fromkeys(night_minutes, 6)


@pytest.mark.parametrize(
    ("options", "from_sunday"),
    [((), [6, 4, 4, 4, 4, 4, 6]), (("--days=Sat, SUN",), [4, 6, 6, 6, 6, 6, 4])],
)
def test_the_hours_apply_on_the_named_days(configured, options, from_sunday):
    knobs = configured("execute", "--day-cpus=4", *options)
    assert [evaluate(knobs, "OwnerLentCpus", ClockDay=day) for day in range(7)] == from_sunday


@pytest.mark.parametrize(("day", "hour", "lent"), [(10, 10, 4), (10, 22, 6), (15, 12, 6)])
def test_an_owner_of_two_cores_on_weekdays_leaves_four_on_tuesday_morning(
    configured, tmp_path, monkeypatch, day, hour, lent
):
    monkeypatch.setattr("time.localtime", time.gmtime)
    now = int(datetime(2025, 6, day, hour, tzinfo=timezone.utc).timestamp())  # the 10th: a Tuesday

    def synthetic(start):
        moment = datetime.fromtimestamp(start, timezone.utc)
        at_work = moment.weekday() < 5 and 8 <= moment.hour < 16
        levels = (OWNER if at_work else FREE)._replace(load_seen=1, owner_load=2 * at_work, cores=6)
        return Span(start, start + HOUR, levels)

    merge_history(tmp_path / "history", map(synthetic, range(now - 28 * DAY, now, HOUR)))
    spare = plain(assess(tmp_path / "history", at=now))["OwnerSpareCpus"]
    knobs = configured("execute", "--learned-cpus")
    fits = [
        evaluate(knobs, "START", JOB | {"RequestCpus": cpus}, OwnerSpareCpus=spare)
        for cpus in (lent, lent + 1)
    ]
    assert fits == [True, False]


@pytest.mark.parametrize(("options", "lent"), [((), 0), (("--day-cpus=4",), 4)])
def test_with_no_forecast_the_learned_policy_does_not_guess(configured, options, lent):
    assert evaluate(configured("execute", "--learned-cpus", *options), "OwnerLentCpus") == lent


def test_the_manager_ranks_by_chance_and_does_not_guess_one_for_a_long_job(configured):
    knobs = configured("manager")
    best_first = [
        {"OwnerFreeChance": 0.9, "OwnerFactor": 0.1, "Cpus": 64},
        {"OwnerFreeChance": 0.12, "OwnerFactor": 0.5, "Cpus": 1},
        {"OwnerFactor": 0.8, "Cpus": 2},
        {"OwnerFactor": 0.8, "Cpus": 4},
        {},
        {"OwnerFactor": 1.0, "Offline": True},
    ]
    ranks = [evaluate(knobs, "NEGOTIATOR_POST_JOB_RANK", **values) for values in best_first]
    assert ranks == sorted(set(ranks), reverse=True)
    before = {evaluate(knobs, "NEGOTIATOR_PRE_JOB_RANK", Rank=0, **ad) for ad in best_first}
    assert before == {1000000}
