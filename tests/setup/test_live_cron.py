"""cron/live.sh, with a stand-in for condor_update_machine_ad that counts its calls."""

import subprocess
import time

import classad2
import pytest

from ownerfactor.attributes.disclosure import Disclosure
from ownerfactor.history.sampler_state import Signal
from ownerfactor.install.dropins import shipped
from ownerfactor.levels import Levels
from ownerfactor.sampler.config import read_config
from ownerfactor.sampler.live import LiveAd
from ownerfactor.sampler.observer import Observation


class LiveCron:
    def __init__(self, folder):
        self.folder, self.now, self._live_ad = folder, int(time.time()), LiveAd(folder)
        self.command = ["/bin/sh", shipped("live.sh"), folder / "live.ad", "60"]
        self.command += [folder / "ownerfactor-live.STARTD", "address", folder / "tool"]
        self.tool_exits(0)

    def tool_exits(self, status):
        (self.folder / "tool").write_text(f'#!/bin/sh\ncat >"$0.input"; exit {status}\n')
        (self.folder / "tool").chmod(0o755)

    def sample(self, present, load=0.0, after=60, **votes):
        self.now += after
        levels = Levels(free=not present, owner=present, load_seen=1, owner_load=load)
        seen = Observation(levels, {name: Signal(vote, "") for name, vote in votes.items()}, {}, {})
        config = read_config({"LOCK": str(self.folder)})
        self._live_ad.see(seen, self.now, config)
        self._live_ad.publish(self.now, config, Disclosure(), free_until=0)

    def run(self):
        """The ad and whether it was pushed, when run as the first release's drop-in does."""
        (called := self.folder / "tool.input").unlink(missing_ok=True)
        output = subprocess.run(self.command, capture_output=True, text=True).stdout
        ad, _, end = output.rpartition("\n-")
        assert end == (" update:true\n" if called.exists() else "\n")
        return classad2.parseOne(ad, classad2.ParserType.Old), called.exists()

    def pushes(self):
        return self.run()[1]


@pytest.fixture
def cron(tmp_path):
    (folder := tmp_path / "a state dir").mkdir()
    return LiveCron(folder)


@pytest.mark.parametrize("content", [None, "", "\n\n\n"])
def test_with_nothing_to_print_it_says_undefined(cron, content):
    if content is not None:
        (cron.folder / "live.ad").write_text(content)
    ad, _ = cron.run()
    assert ad.eval("OwnerPresent") is ad.eval("OwnerLoad") is classad2.Value.Undefined


def test_only_news_is_pushed(cron):
    for values, is_news in (
        ({"present": False, "load": 0.1}, True),
        ({"present": False, "load": 0.2}, False),
        ({"present": True, "load": 3.0, "busy": False}, True),
        ({"present": True, "load": 3.0, "busy": True}, True),
        ({"present": True, "load": 3.0, "busy": None}, True),
    ):
        cron.sample(**values)
        ad, pushed = cron.run()
        assert (ad.eval("OwnerLoad"), pushed) == (values["load"], is_news)
        assert not cron.pushes()


def test_the_same_value_is_news_again_after_a_gap_in_sampling(cron):
    for after, is_news in ((60, True), (60, False), (120, False), (520, True), (60, False)):
        cron.sample(False, after=after)
        assert cron.pushes() == is_news


def test_following_it_prints_a_whole_ad_after_each_sample(cron):
    cron.sample(False)
    with subprocess.Popen([*cron.command, "follow"], stdout=subprocess.PIPE, text=True) as job:
        ends = (line for line in job.stdout if line.startswith("-"))
        printed = [next(ends)]
        for present in (False, True, True):
            cron.sample(present)
            printed.append(next(ends))
        job.terminate()
    assert printed == ["- update:true\n", "-\n"] * 2


def test_a_push_that_failed_is_tried_again(cron):
    cron.sample(True)
    cron.tool_exits(1)
    assert cron.pushes() and cron.pushes()
    cron.tool_exits(0)
    assert cron.pushes() and not cron.pushes()
