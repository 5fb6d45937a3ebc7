"""cron/live.sh, with a stand-in for condor_update_machine_ad that counts its calls."""

import subprocess
import time

import classad2
import pytest

from ownerfactor.admin.dropins import shipped
from ownerfactor.base.levels import DAY, FREE, HOUR, MINUTE, OWNER, Levels, Span
from ownerfactor.desktop.ad.disclosure import Disclosure
from ownerfactor.desktop.history.store import merge_history
from ownerfactor.desktop.sampler.config import read_config
from ownerfactor.desktop.sampler.live import LiveAd
from ownerfactor.desktop.sampler.observer import Observation
from ownerfactor.desktop.sampler_state import Signal
from tests.sandbox import wait_for


class LiveCron:
    def __init__(self, folder):
        self.folder, self.now, self._live_ad = folder, int(time.time()), LiveAd(folder)
        self.command = ["/bin/sh", shipped("cron/live.sh"), folder / "live.ad", "60"]
        self.command += [folder / "ownerfactor-live.STARTD", "address", folder / "tool"]
        self.tool_exits(0)

    def tool_exits(self, status):
        (self.folder / "tool").write_text(f'#!/bin/sh\ntouch "$0.input"; exit {status}\n')
        (self.folder / "tool").chmod(0o755)

    def sample(self, present, load=0.0, after=60, **votes):
        self.now += after
        levels = Levels(free=not present, owner=present, load_seen=1, owner_load=load)
        seen = Observation(levels, {name: Signal(vote, "") for name, vote in votes.items()}, {}, {})
        config = read_config({"LOCK": str(self.folder)})
        self._live_ad.see(seen, self.now, config)
        self._live_ad.publish(self.now, config, Disclosure(), free_until=0)

    def start(self):
        self.job = subprocess.Popen(
            ["timeout", "60", *self.command], stdout=subprocess.PIPE, text=True
        )
        return self.printed()

    def printed(self):
        """The next ad, and whether it was pushed."""
        lines = []
        while not (line := self.job.stdout.readline()).startswith("-"):
            assert line, "it has ended"
            lines.append(line)
        called = self.folder / "tool.input"
        if is_pushed := line == "- update:true\n":
            wait_for(called.exists, "the tool to be called")
            called.unlink()
        return classad2.parseOne("".join(lines), classad2.ParserType.Old), is_pushed

    def pushes(self, *sample, **more):
        self.sample(*sample, **more)
        return self.printed()[1]


@pytest.fixture
def cron(tmp_path):
    (folder := tmp_path / "a state dir").mkdir()
    cron = LiveCron(folder)
    yield cron
    cron.job.terminate()
    cron.job.communicate()


@pytest.mark.parametrize("content", [None, "", "\n\n\n"])
def test_with_nothing_to_print_it_says_undefined(cron, content):
    if content is not None:
        (cron.folder / "live.ad").write_text(content)
    ad, _ = cron.start()
    assert ad.eval("OwnerPresent") is ad.eval("OwnerLoad") is classad2.Value.Undefined


def test_only_news_is_pushed(cron):
    cron.start()
    for values, is_news in (
        ({"present": False, "load": 0.1}, True),
        ({"present": False, "load": 0.2}, False),
        ({"present": True, "load": 3.0, "busy": False}, True),
        ({"present": True, "load": 3.0, "busy": True}, True),
        ({"present": True, "load": 3.0, "busy": None}, True),
        ({"present": True, "load": 2.0, "busy": None}, False),
    ):
        cron.sample(**values)
        ad, pushed = cron.printed()
        assert (ad.eval("OwnerLoad"), pushed) == (values["load"], is_news)
        assert ad.eval("OwnerKeepFree") is False


def test_the_same_value_is_news_again_after_a_gap_in_sampling(cron):
    cron.start()
    for after, is_news in ((60, True), (60, False), (120, False), (520, True), (60, False)):
        assert cron.pushes(False, after=after) == is_news


def test_a_new_startd_pushes_old_news_at_once_and_when_the_other_cron_has_had_time(cron):
    cron.sample(False)
    assert [cron.start()[1], cron.pushes(False)] == [True, False]
    time.sleep(10)
    assert [cron.pushes(False), cron.pushes(False)] == [True, False]


def test_a_push_that_failed_is_tried_again(cron):
    cron.tool_exits(1)
    cron.start()
    assert cron.pushes(True) and cron.pushes(True)
    cron.tool_exits(0)
    assert cron.pushes(True) and not cron.pushes(True)


def test_the_chances_keep_up_with_the_clock_and_the_owner_between_the_crons_runs(cron):
    """The history is synthetic: the owner comes in 100 minutes, every day."""
    visit = (cron.now + 100 * MINUTE) % DAY
    spans = (
        Span(time, time + 300, OWNER if (time - visit) % DAY < 8 * HOUR else FREE)
        for time in range(cron.now - 84 * DAY, cron.now, 300)
    )
    merge_history(cron.folder, list(spans))
    cron.sample(False, after=0)
    subprocess.run(["ownerfactor-cron", "--state-dir", cron.folder, "--period=auto"], check=True)
    cron.start()

    def chance(present, after):
        cron.sample(present, after=after)
        return cron.printed()[0].eval("OwnerFreeChance1h")

    assert chance(False, 60) >= 0.9
    assert chance(True, 60) == 0
    assert chance(False, 60) >= 0.9
    assert chance(False, 70 * MINUTE) <= 0.5
    cron.sample(False, after=10 * MINUTE)
    assert "OwnerFreeChance1h" not in cron.printed()[0]  # The cron has missed its run.
