"""The chances that the cron leaves for the sampler. The history is synthetic."""

import sys
import time

import classad2
import pytest
from ownerfactor.cron.main import main

from ownerfactor.base.levels import HOUR, MINUTE
from ownerfactor.desktop.history.store import merge_history
from ownerfactor.model.forecast.coarse import CHANCE_HOURS
from tests.fake_machine import NOON
from tests.synthetic import office_desktop


class Desktop:
    def __init__(self, machine, start, monkeypatch):
        self.machine = machine
        self.machine.wall = start
        merge_history(self.machine.state_dir, office_desktop(8, start))
        options = ["--update-interval=300", "--period=auto", "--private=", "--keep-suspended="]
        monkeypatch.setattr(sys, "argv", ["", f"--state-dir={self.machine.state_dir}", *options])
        monkeypatch.setattr(time, "time", lambda: self.machine.wall)
        self.sampler = self.machine.sampler()

    def chances_after(self, minutes, owner=False):
        self.machine.record(self.sampler, minutes, owner)
        text = (self.machine.state_dir / "live.ad").read_text()
        ad = classad2.parseOne(text.replace("time()", str(self.machine.wall)))
        return [ad.eval(f"OwnerFreeChance{hours}h") for hours in CHANCE_HOURS if "Chance" in text]


@pytest.mark.parametrize(("before", "visit", "after"), [(0, 6, 1), (20, 25, 1), (5, 10, 35)])
def test_after_a_visit_they_match_a_new_runs(machine, monkeypatch, before, visit, after):
    desktop = Desktop(machine, NOON + 9 * HOUR + 7 * MINUTE, monkeypatch)
    desktop.chances_after(10)
    main()
    undisturbed = desktop.chances_after(before + 1)
    assert desktop.chances_after(visit, owner=True) == [0] * 4
    left_by_the_last_run = desktop.chances_after(after)
    main()
    assert left_by_the_last_run == pytest.approx(desktop.chances_after(1), abs=0.101)
    assert left_by_the_last_run != undisturbed


def test_a_burst_of_load_is_no_visit(machine, monkeypatch):
    desktop = Desktop(machine, NOON + 9 * HOUR, monkeypatch)
    desktop.chances_after(1)
    main()
    undisturbed = desktop.chances_after(1)
    desktop.chances_after(2, owner=True)
    assert desktop.chances_after(1) == undisturbed
