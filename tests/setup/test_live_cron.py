"""cron/live.sh, with a stand-in for condor_update_machine_ad that counts its calls."""

import subprocess
import time

import classad2
import pytest

from ownerfactor.condor.classad import Expiring, render
from ownerfactor.files import overwrite
from ownerfactor.install.dropins import shipped


class LiveCron:
    def __init__(self, folder):
        self.folder = folder
        self.tool_exits(0)

    def tool_exits(self, status):
        (self.folder / "tool").write_text(f'#!/bin/sh\ncat >"$0.input"; exit {status}\n')
        (self.folder / "tool").chmod(0o755)

    def sample(self, lasts=300, **values):
        until = int(time.time()) + lasts
        expiring = {
            name: value if value is None else Expiring(value, until)
            for name, value in values.items()
        }
        overwrite(self.folder / "live.ad", render(expiring).encode())

    def run(self):
        """The ad, and whether it was pushed."""
        (called := self.folder / "tool.input").unlink(missing_ok=True)
        command = ["/bin/sh", shipped("live.sh"), self.folder / "live.ad", "60"]
        command += [self.folder / "memory", "address", self.folder / "tool"]
        output = subprocess.run(command, capture_output=True, text=True).stdout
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
        ({"OwnerPresent": False, "OwnerLoad": 0.1}, True),
        ({"OwnerPresent": False, "OwnerLoad": 0.2, "lasts": 400}, False),
        ({"OwnerPresent": True, "OwnerLoad": 3.0, "OwnerHostBusy": False}, True),
        ({"OwnerPresent": True, "OwnerLoad": 3.0, "OwnerHostBusy": True}, True),
        ({"OwnerPresent": True, "OwnerLoad": 3.0, "OwnerHostBusy": None}, True),
    ):
        cron.sample(**values)
        ad, pushed = cron.run()
        assert (ad.eval("OwnerLoad"), pushed) == (values["OwnerLoad"], is_news)
        assert not cron.pushes()


def test_the_same_value_is_news_again_after_a_gap_in_sampling(cron):
    for lasts, is_news in ((300, True), (360, False), (480, False), (1000, True), (1060, False)):
        cron.sample(lasts, OwnerPresent=False)
        assert cron.pushes() == is_news


def test_a_push_that_failed_is_tried_again(cron):
    cron.sample(OwnerPresent=True)
    cron.tool_exits(1)
    assert cron.pushes() and cron.pushes()
    cron.tool_exits(0)
    assert cron.pushes() and not cron.pushes()
