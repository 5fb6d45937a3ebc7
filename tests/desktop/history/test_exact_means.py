import random

import pytest

from ownerfactor.base.levels import DAY, FREE, HOUR, OWNER, Levels, Span
from ownerfactor.desktop.history.directory import Files
from ownerfactor.desktop.history.reader import read_history
from ownerfactor.desktop.history.recovery import rebuild
from ownerfactor.desktop.history.store import merge_history
from tests.desktop.history.helpers import arithmetic, assert_same_totals, random_spans, record
from tests.fake_machine import NOON


@pytest.fixture(params=range(12))
def written(request, tmp_path):
    """Hours to years of random history, left as a running or a stopped sampler leaves it."""
    rng = random.Random(request.param)
    spans = random_spans(rng, NOON + rng.randrange(DAY), 300, rng.choice([600, DAY, 60 * DAY]))
    record(tmp_path, spans, close=rng.random() < 0.5)
    if request.param % 3 == 0:
        rebuild(tmp_path)
    with read_history(tmp_path) as history:
        yield rng, spans, history


def row_boundary(rng, spans, history):
    time = rng.randint(max(spans[0].start - HOUR, history.end - 730 * DAY), history.end)
    return time - time % history.step_at(time)


def test_totals_equal_plain_arithmetic_and_include_the_last_sample(written):
    rng, spans, history = written
    assert history.end == spans[-1].end
    for _ in range(15):
        start, end = sorted(row_boundary(rng, spans, history) for _ in range(2))
        for stop in (end, history.end, history.end + 12345):
            assert_same_totals(history.totals(start, stop), arithmetic(spans, start, stop))


def test_a_window_that_starts_inside_a_row_is_out_by_at_most_a_quarter_of_it(written):
    rng, spans, history = written
    for _ in range(15):
        start = row_boundary(rng, spans, history) + rng.randrange(60)
        error = history.totals(start, history.end).free - arithmetic(spans, start, history.end).free
        assert abs(error) <= history.step_at(start) / 4 + 1e-6


def test_a_view_of_the_past_holds_nothing_later(written):
    rng, spans, history = written
    start = max(spans[0].start, history.end - 730 * DAY) // DAY * DAY
    for time in (rng.randint(start, history.end) for _ in range(10)):
        view = history.until(time)
        assert time - history.step_at(time) < view.end <= time
        assert_same_totals(view.totals(start, history.end), arithmetic(spans, start, view.end))


@pytest.mark.parametrize("step", [HOUR, 5 * HOUR, DAY])
def test_rows_on_any_grid_add_up_to_the_totals(written, step):
    rng, spans, history = written
    start = row_boundary(rng, spans, history) // HOUR * HOUR
    rows = list(history.rows(start, start + 40 * step, step))
    assert len(rows) == 40
    for index, row in enumerate(rows):
        expected = arithmetic(spans, start + index * step, start + (index + 1) * step)
        assert_same_totals(Levels(*(level * step for level in row)), expected)
        assert sum(row[:4]) == pytest.approx(1)


def test_each_resolution_is_kept_as_long_as_promised(tmp_path):
    merge_history(tmp_path, [Span(NOON - 800 * DAY, NOON, FREE), Span(NOON, NOON + 7, OWNER)])
    with read_history(tmp_path) as history:
        steps = [history.step_at(NOON - days * DAY) for days in (14, 26 * 7, 731)]
        assert steps == [60, 900, 3600]
        assert history.totals(NOON - 731 * DAY, NOON + 7)[:2] == (731 * DAY, 7)


def test_the_schema_names_the_same_columns_as_the_code(tmp_path):
    assert Files(tmp_path).schema.columns == Levels._fields
