import math
from datetime import timezone

import pytest

from ownerfactor.base.levels import DAY, FREE, HOUR, OFF, OWNER, Span
from ownerfactor.pool.replay.judging import share_evicted
from ownerfactor.pool.replay.offers import machine_offers
from ownerfactor.pool.replay.run import decision_times
from ownerfactor.pool.replay.trace import Trace

START = 20_000 * DAY


def test_ties_at_the_cut_count_by_their_expectation():
    ranked = [(9, True), (5, True), (5, False), (5, False), *[(1, True)] * 4]
    assert share_evicted(ranked, 0.25) == pytest.approx((1 + 1 / 3) / 2)


@pytest.mark.parametrize(("candidates", "picked"), [(2, 1), (5, 1), (6, 2), (10, 3)])
def test_a_quarter_is_rounded_half_up(candidates, picked):
    ranked = [(-n, n == 0) for n in range(candidates)]
    assert share_evicted(ranked, 0.25) == 1 / picked


@pytest.mark.parametrize(("edge", "step"), [(HOUR, HOUR), (HOUR + 60, HOUR // 2)])
def test_decisions_cover_the_last_60_percent_and_are_hourly_for_an_hourly_trace(edge, step):
    spans = [Span(START, START + edge, OWNER), Span(START + edge, START + 10 * DAY, FREE)]
    assert decision_times({"a": spans}) == range(START + 4 * DAY, START + 10 * DAY, step)


def test_an_offer_holds_the_simple_ranks_and_what_came_next():
    days = [(0, 5, OWNER), (5, 7, OFF), (7, 21, FREE), (21, 22, OFF), (23, 24, FREE)]
    spans = [Span(START + a * DAY, START + b * DAY, levels) for a, b, levels in days]
    now = START + 20 * DAY
    offers = machine_offers(0, "a", Trace(spans), range(now, now + 1, HOUR), timezone.utc)
    assert list(offers.time) == [now]
    assert offers.ranks("longest_idle", 4)[0] == 13 * DAY
    assert offers.ranks("owner_factor", 4)[0] == pytest.approx(13.5 / 19)
    assert offers.ranks("uptime_ratio", 4)[0] == math.inf  # the restart forgot the owner
    assert (offers.free_for[0], offers.known_for[0]) == (DAY, 2 * DAY)
