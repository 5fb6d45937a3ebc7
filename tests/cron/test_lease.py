"""The hourly ad, as HTCondor's evaluator reads it at later moments. The history is synthetic."""

import subprocess

import classad2
import pytest

from ownerfactor.base.levels import HOUR, MINUTE
from ownerfactor.desktop.history.store import merge_history
from tests.fake_machine import NOON
from tests.synthetic import office_desktop

NOW = NOON + 16 * HOUR


def printed(state_dir, at, period="auto", *more):
    options = [f"--at={at}", "--update-interval=300", f"--period={period}", *more]
    command = ["ownerfactor-cron", f"--state-dir={state_dir}", *options]
    return subprocess.check_output(command, text=True)


def later(text, seconds, **live):
    ad = classad2.parseOne(text.replace("time()", str(NOW + seconds)))
    ad.update({"OwnerSampleTime": NOW + seconds, "OwnerNews": 7, "OwnerPresent": False} | live)
    return ad


@pytest.fixture
def state_dir(tmp_path):
    merge_history(tmp_path, office_desktop(6, NOW + HOUR))
    (tmp_path / "live.ad").write_text("OwnerNews = 7\n")
    return tmp_path


def test_spare_cores_end_20_minutes_after_the_last_sample_or_a_missed_run(state_dir):
    text = printed(state_dir, NOW)
    for seconds, sampled in ((50 * MINUTE, 30 * MINUTE), (80 * MINUTE, 79 * MINUTE)):
        before, after = (later(text, seconds + s, OwnerSampleTime=NOW + sampled) for s in (-1, 0))
        assert before.eval("OwnerSpareCpus") > 0
        assert after.eval("OwnerSpareCpus") is classad2.Value.Undefined


@pytest.mark.parametrize(
    ("seconds", "live", "due"),
    [
        (HOUR - 1, {}, False),
        (HOUR, {}, True),
        (-1, {}, True),
        (300, {"OwnerNews": 8}, True),
        (300, {"DetectedCpus": 8, "OwnerLoad": 0.4}, False),
        (300, {"DetectedCpus": 8, "OwnerLoad": 7.6}, True),
        (300, {"DetectedCpus": 4, "OwnerLoad": 0.4}, False),
        (300, {"DetectedCpus": 4, "OwnerLoad": 7.6}, True),
        (300, {"OwnerSampleTime": NOW}, False),
        (301, {"OwnerSampleTime": NOW}, True),
    ],
)
def test_the_next_run_is_due_after_an_hour_or_news_or_silence(state_dir, seconds, live, due):
    assert later(printed(state_dir, NOW), seconds, **live).eval("OwnerCronDue") is due


def test_a_private_ad_and_one_with_no_history_are_leased_too(state_dir):
    assert (
        later(printed(state_dir, NOW, "auto", "--private=true"), 300).eval("OwnerCronDue") is False
    )
    (empty := state_dir / "empty").mkdir()
    (empty / "live.ad").write_text("OwnerNews = 7\n")
    ads = (later(printed(empty, NOW), 300, OwnerNews=news) for news in (7, 8))
    assert [ad.eval("OwnerCronDue") for ad in ads] == [False, True]


def test_with_a_set_period_or_no_live_ad_it_is_always_due(state_dir):
    assert "OwnerCronDue" not in printed(state_dir, NOW, period=300)
    (state_dir / "live.ad").unlink()
    assert printed(state_dir, NOW) == printed(state_dir, NOW, period=300)
