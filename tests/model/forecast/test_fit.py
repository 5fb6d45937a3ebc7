"""scripts/fit-model, on synthetic desks."""

import random
import subprocess
import sys

import pytest

from ownerfactor.base.levels import DAY, HOUR
from ownerfactor.model.forecast import constants
from ownerfactor.model.forecast.constants import SHIPPED
from scripts.fitting import search
from tests.sandbox.layers import CHECKOUT

SCRIPT = CHECKOUT / "scripts/fit-model"
MONDAY = 1_699_833_600  # 00:00 UTC
DAYS = 80  # of which the first 32 may be fitted to


def fit_model(*words):
    return subprocess.run([sys.executable, SCRIPT, *words], capture_output=True, text=True)


def night_shift(path, later_start):
    """Someone comes for an hour each night; after day 32, from the hour `later_start` on."""
    rng, rows = random.Random(1), ["machine,start,end,state"]
    for day in range(DAYS):
        midnight = MONDAY + day * DAY
        comes = midnight + ((1 if day < 32 else later_start) + rng.randrange(5)) * HOUR
        edges = midnight, comes, comes + HOUR, midnight + DAY
        states = "free", "owner", "free"
        rows += [f"pc,{a},{b},{s}" for a, b, s in zip(edges, edges[1:], states, strict=False)]
    path.write_text("\n".join(rows))
    return path


def test_it_fits_the_chosen_constants_and_never_to_the_time_that_replay_reports_on(tmp_path):
    def fitted(later_start):
        options = ["--timezone=UTC", "--only=return_night", "--rounds=1", "-o", tmp_path / "out"]
        done = fit_model(night_shift(tmp_path / "desk.csv", later_start), *options)
        before, after, _ = done.stdout.splitlines()[-1].split()
        assert float(after) < float(before)
        return constants.parse((tmp_path / "out").read_text())

    found = fitted(later_start=1)
    assert found.return_night > SHIPPED.return_night
    assert found._replace(return_night=SHIPPED.return_night) == SHIPPED
    assert fitted(later_start=10) == found


def test_the_search_finds_a_minimum_and_keeps_each_constant_in_its_range():
    def loss(c):
        return (c.return_base - 1) ** 2 + c.spread - c.lately_keep

    *_, best = search(loss, SHIPPED, ["return_base", "spread", "lately_keep"], rounds=3)
    assert best.constants.return_base == pytest.approx(1, abs=0.05)
    assert 0 < best.constants.spread < 0.01
    assert SHIPPED.lately_keep < best.constants.lately_keep < 1


def test_the_shipped_file_is_as_the_script_writes_it():
    assert constants.render(SHIPPED) == constants.FILE.read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "give --timezone"),
        (["--timezone=UTC", "--only=nope"], "no constant matches 'nope'"),
        (["--timezone=UTC"], "no machine has over 14 days in the first 40%"),
    ],
)
def test_what_cannot_be_fitted_gets_a_reason(tmp_path, words, message):
    (tmp_path / "day.csv").write_text(f"machine,start,end,state\npc,{MONDAY},{MONDAY + DAY},free")
    done = fit_model(tmp_path / "day.csv", *words, "-o", tmp_path / "out")
    assert done.returncode and message in done.stderr and "Traceback" not in done.stderr
    assert not (tmp_path / "out").exists()
