"""Synthetic machines with no owner and rare failures, where a flat rate is hard to beat."""

from ownerfactor.base.levels import WEEK
from ownerfactor.model.forecast.clock import PER_DAY
from ownerfactor.model.forecast.constants import SHIPPED
from ownerfactor.model.forecast.forecaster import Forecaster, chance
from ownerfactor.model.forecast.model import Model
from ownerfactor.model.forecast.quarters import FREE, OFF, OWNER
from ownerfactor.pool.replay.trace import Trace
from scripts.fitting import against_flat_rate, draw_stretches
from tests.synthetic import cluster_node

MONDAY = 1_699_833_600  # 00:00 UTC
CALM_DAY = FREE * PER_DAY
OFF_AT_THREE = FREE * 12 + OFF + FREE * (PER_DAY - 13)


def utc(_):
    return 0


def chance_after(quarters, hours):
    forecaster = Forecaster(Model(), MONDAY, utc)
    forecaster.see(quarters)
    return chance(forecaster.risks(4 * hours))


def test_the_forecast_is_within_five_percent_of_the_flat_rate():
    seeds = range(100, 108)  # scripts/fit-model uses others
    nodes = [Trace(cluster_node(14, MONDAY, seed=seed)).timeline() for seed in seeds]
    stretches = draw_stretches(nodes, range(MONDAY - 14 * WEEK, MONDAY), utc, len(nodes))
    assert against_flat_rate(stretches, SHIPPED) < 1.05


def test_one_more_failure_is_not_taken_for_a_timetable():
    months = "".join(FREE * (900 + 7 * n) + OFF for n in range(8))
    months += FREE * (-len(months) % PER_DAY)
    assert chance_after(months + OFF_AT_THREE, hours=4) > 0.9


def test_a_nightly_reboot_that_begins_after_months_is_still_learned():
    assert chance_after(CALM_DAY * 70 + OFF_AT_THREE * 5, hours=4) < 0.3


def test_a_machine_that_nobody_has_used_is_safe_by_day_until_somebody_does():
    unused, morning = CALM_DAY * 84, FREE * 32
    working_day = FREE * 36 + OWNER * 32 + FREE * 28
    assert chance_after(unused + morning, hours=8) > 0.99
    assert chance_after(unused + working_day * 4 + morning, hours=8) < 0.5
