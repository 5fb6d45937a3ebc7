"""Random lives of a machine, against a model that knows the state of each minute."""

import random
import time

import pytest

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.levels import DAY, FREE, HOUR, MINUTE, OWNER, Span
from ownerfactor.desktop.history.directory import Files
from ownerfactor.desktop.history.reader import read_history
from ownerfactor.desktop.history.store import back_up, merge_history, read_backup, restore_history
from ownerfactor.desktop.owner import choices
from ownerfactor.desktop.owner.controls import carry_out
from ownerfactor.desktop.owner.requests import Request
from tests.fake_machine import NOON


class Life:
    """Each step leaves the clock right and the sampler running."""

    def __init__(self, machine, rng):
        self.machine, self.rng, self.state_dir = machine, rng, machine.state_dir
        self.withheld = set()  # the minutes that the owner erased, or had not recorded
        self.sampler, self.error = machine.sampler(), 0
        self.model = {}  # the start of a minute -> its state, unless that is unknown
        self.backed_up = {}
        self.sample()

    def sample(self):
        for _ in range(self.rng.randint(1, 7)):
            state = self.model[self.now()] = self.rng.choice(["free", "owner"])
            self.machine.record(self.sampler, 1, state == "owner")

    def restart(self):
        if self.rng.random() < 0.5:  # or else it is killed
            self.sampler.close()
        stopped = self.now()
        self.machine.reboot(off_for=self.rng.choice([MINUTE, HOUR, 9 * HOUR]))
        self.machine.run(30)
        self.model |= dict.fromkeys(range(stopped, self.now() - MINUTE, MINUTE), "off")
        self.sampler = self.machine.sampler()

    def step_the_clock(self):
        self.error = self.rng.choice([-300 * DAY, -3 * DAY, 9 * HOUR, 40 * DAY, 3000 * DAY])
        before, stepped_at = dict(self.model), int(self.machine.wall)
        self.machine.wall += self.error
        self.sample()
        with read_history(self.state_dir) as history:
            if history.end != stepped_at:  # They did not wait, and their wrong dates are dropped.
                self.model = before
        self.machine.wall -= self.error
        self.error = 0
        self.sample()

    def load(self):
        start = self.rng.randrange(NOON - DAY, self.now(), MINUTE)
        end = min(self.now(), start + self.rng.randint(1, 600) * MINUTE)
        owner, replace = self.rng.random() < 0.5, self.rng.random() < 0.3
        merge_history(self.state_dir, [Span(start, end, OWNER if owner else FREE)], replace)
        offered = dict.fromkeys(range(start, end, MINUTE), "owner" if owner else "free")
        offered = self.allowed(offered)
        self.model = self.model | offered if replace else offered | self.model

    def back_up(self):
        (self.machine.root / "backup").write_bytes(back_up(self.state_dir))
        self.backed_up = dict(self.model)

    def lose_all_and_restore(self):
        if self.backed_up:
            for path in Files(self.state_dir).contents:
                path.unlink(missing_ok=True)
            restore_history(self.state_dir, read_backup(self.machine.root / "backup"))
            self.model = self.allowed(self.backed_up)

    def restore(self):
        if self.backed_up:
            restore_history(self.state_dir, read_backup(self.machine.root / "backup"))
            self.model = self.allowed(self.backed_up) | self.model

    def pause(self):
        minutes = self.rng.randint(1, 90)
        self.ask("pause", minutes * MINUTE)
        self.go_unrecorded(self.rng.randint(1, minutes))
        self.ask("resume")

    def opt_out(self):
        self.ask("opt-out")
        self.go_unrecorded(self.rng.randint(1, 90))
        with pytest.raises(OwnerFactorError, match="opted out"):
            merge_history(self.state_dir, [Span(NOON - DAY, self.now(), OWNER)])
        self.ask("opt-in")

    def erase(self):
        self.ask("erase")
        self.withheld |= set(range(NOON - DAY, self.now(), MINUTE))
        self.model = {}

    def load_everything(self):
        merge_history(self.state_dir, [Span(NOON - DAY, self.now(), FREE)])
        offered = dict.fromkeys(range(NOON - DAY, self.now(), MINUTE), "free")
        self.model = self.allowed(offered) | self.model

    def ask(self, *request):
        carry_out(Request(*request), self.sampler, is_owner=True)

    def go_unrecorded(self, minutes):
        self.withheld |= set(range(self.now(), self.now() + minutes * MINUTE, MINUTE))
        self.machine.record(self.sampler, minutes, owner=True)

    def allowed(self, states):
        return {minute: state for minute, state in states.items() if minute not in self.withheld}

    def damage(self):
        self.sampler.close()
        files = [path for path in Files(self.state_dir).contents if path.exists()]
        with open(path := self.rng.choice(files), "r+b") as file:
            file.seek(self.rng.randrange(min(path.stat().st_size, 20_000)))
            file.truncate() if self.rng.random() < 0.5 else file.write(self.rng.randbytes(99))
        self.sampler = self.machine.sampler()

    def now(self):
        return int(self.machine.wall) - self.error

    def stored(self):
        with read_history(self.state_dir) as history:
            assert history.end == self.now()
            assert history.totals(0, NOON - DAY)[:3] == (0, 0, 0)
            rows = enumerate(history.rows(NOON - DAY, history.end, MINUTE))
            return {
                NOON - DAY + index * MINUTE: state
                for index, row in rows
                for state in ("free", "owner", "off")
                if getattr(row, state) > 1e-9
            }


@pytest.mark.parametrize("seed", [0, 3, 4, 11])
def test_the_store_holds_what_the_model_holds(machine, seed, monkeypatch):
    (folder := machine.root / choices.CHOICES_DIR.relative_to("/")).mkdir(parents=True)
    monkeypatch.setattr(choices, "CHOICES_DIR", folder)
    monkeypatch.setattr(time, "time", lambda: machine.wall)
    life = Life(machine, rng := random.Random(seed))
    steps = [life.restart, life.step_the_clock, life.load, life.damage] * 3
    steps += [life.back_up, life.lose_all_and_restore, life.pause] * 2
    steps += [life.opt_out, life.erase, life.restore]
    rng.shuffle(steps)
    for step in [*steps, life.restore, life.load_everything]:
        step()
        life.sample()
        assert life.stored() == life.model, step.__name__
