import pytest

from ownerfactor.base.levels import DAY, FREE, HOUR, OWNER, Span
from ownerfactor.desktop.ad.track_record import track_record
from ownerfactor.desktop.history.reader import read_history
from ownerfactor.desktop.history.store import merge_history
from ownerfactor.model.forecast.scores import Bin, FlatRate, Score
from tests.model.forecast.machines import at, berlin, nine_to_five, outlook_at, spans_of


def record_of(state_dir, spans):
    merge_history(state_dir, spans)
    with read_history(state_dir) as history:
        return track_record(history, history.end, berlin)


def test_a_regular_owner_is_forecast_far_better_than_by_a_flat_rate(tmp_path):
    record = record_of(tmp_path, spans_of(nine_to_five, "2024-01-08", "2024-03-11"))
    assert record.brier < record.flat_brier / 5
    assert sum(found.forecasts for found in record.bins) == record.forecasts


def test_it_judges_what_the_cron_said_at_the_time(tmp_path):
    start = at("2024-03-05 08:00")
    spans = [Span(start, start + 4 * HOUR + 1800, FREE)]
    spans.append(Span(spans[0].end, start + 5 * HOUR, OWNER))
    record = record_of(tmp_path, spans)
    right, wrong = (outlook_at(tmp_path, start + s).chances[4] for s in (1800, HOUR))
    assert record.forecasts == 2
    assert record.brier == pytest.approx(((1 - right) ** 2 + wrong**2) / 2)


def test_an_hour_of_history_has_no_record_yet(tmp_path):
    start = at("2024-03-05 08:00")
    record = record_of(tmp_path, [Span(start, start + HOUR, FREE)])
    assert (record.forecasts, record.brier, record.bins) == (0, None, [])


def test_brier_and_calibration_match_plain_arithmetic():
    score = Score()
    for chance, stayed_free in [(1.0, True), (0.9, False), (0.25, True), (0.25, False)]:
        score.add(chance, stayed_free)
    assert score.brier == pytest.approx((0.81 + 0.5625 + 0.0625) / 4)
    assert score.calibration_error == pytest.approx((0.9 + 0.5) / 4)
    assert score.bins == [Bin(0.2, 0.3, 2, 0.25, 0.5), Bin(0.9, 1.0, 2, 0.95, 0.5)]


def test_the_flat_rate_knows_only_jobs_that_ended_in_the_last_30_days():
    rate = FlatRate({0: False, DAY: True}, HOUR)
    assert rate.at(HOUR - 1) == 0.5
    assert rate.at(DAY + HOUR - 1) == 0.25
    assert rate.at(31 * DAY) == 0.75
