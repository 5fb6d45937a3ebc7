"""What an import or a restore adds to the history, and what it may change."""

import pytest

from ownerfactor.base.levels import DAY, DOZING, FREE, HOUR, MINUTE, OFF, OWNER, UNKNOWN, Span
from ownerfactor.cli import main
from ownerfactor.desktop.history.merge import combined
from ownerfactor.desktop.history.reader import read_history
from ownerfactor.desktop.history.store import Merged, merge_history
from tests.desktop.history.helpers import record
from tests.fake_machine import NOON

BUSY_SLOTS = UNKNOWN._replace(slots_seen=1, slot_busy=1)
MEASURED = FREE._replace(load_seen=1, owner_load=0.25, cores=4, slots_seen=1, slot_unclaimed=1)
AGES = [2, 30, 300]  # in days: rows of a minute, a quarter and an hour


def totals(state_dir):
    with read_history(state_dir) as history:
        return history.totals(0, 2**40)


def visits(days_ago):
    """Two days in which the owner comes and goes every 10 minutes."""
    start, visit = NOON - days_ago * DAY, 10 * MINUTE
    return [
        Span(start + n * visit, start + (n + 1) * visit, FREE if n % 2 else OWNER)
        for n in range(2 * DAY // visit)
    ]


@pytest.fixture
def state_dir(tmp_path):
    """Its history ends at NOON and a second, so that older time is kept in longer rows."""
    merge_history(tmp_path, [Span(NOON, NOON + 1, OFF)])
    return tmp_path


@pytest.mark.parametrize("days_ago", AGES)
@pytest.mark.parametrize("second", [slice(None), slice(1, None, 2)], ids=["whole", "free rows"])
def test_a_second_import_fills_all_that_is_unknown(state_dir, days_ago, second):
    spans = visits(days_ago)
    assert [merge_history(state_dir, spans[::2]).added for _ in range(2)] == [DAY, 0]
    assert [merge_history(state_dir, spans[second]).added for _ in range(2)] == [DAY, 0]
    assert totals(state_dir)[:2] == pytest.approx((DAY, DAY))


@pytest.mark.parametrize("days_ago", AGES)
@pytest.mark.parametrize("order", [1, -1])
def test_presence_and_slot_states_combine_in_either_order(state_dir, days_ago, order):
    presence = visits(days_ago)
    slots = [Span(presence[0].start + 7, presence[0].start + 7 + DAY, BUSY_SLOTS)]
    results = [merge_history(state_dir, spans) for spans in [presence, slots][::order]]
    assert results[::order] == [Merged(added=2 * DAY), Merged(slots_added=DAY)]
    found = totals(state_dir)
    assert (found.free, found.owner, found.slot_busy) == pytest.approx((DAY, DAY, DAY))


def test_sources_combine_before_they_are_stored():
    assert combined([Span(10, 30, OWNER)], [Span(20, 40, BUSY_SLOTS), Span(50, 60, FREE)]) == [
        Span(10, 20, OWNER),
        Span(20, 30, BUSY_SLOTS._replace(owner=1, unknown=0)),
        Span(30, 40, BUSY_SLOTS),
        Span(50, 60, FREE),
    ]


def test_an_import_gives_presence_to_time_that_was_sampled_blind(tmp_path):
    record(tmp_path, [Span(NOON, NOON + HOUR, MEASURED._replace(free=0, unknown=1))])
    assert merge_history(tmp_path, [Span(NOON, NOON + HOUR, OWNER)]).added == HOUR
    assert (totals(tmp_path).owner, totals(tmp_path).owner_load) == (HOUR, HOUR / 4)


@pytest.mark.parametrize("days_ago", AGES)
def test_replacing_changes_presence_and_keeps_what_was_measured(state_dir, days_ago):
    spans = visits(days_ago)
    merge_history(state_dir, [Span(spans[0].start, spans[-1].end, MEASURED)])
    before = totals(state_dir)
    assert merge_history(state_dir, spans[::2], replace=True) == Merged(changed=DAY)
    assert merge_history(state_dir, spans[::2], replace=True) == Merged()
    after = totals(state_dir)
    assert after[:2] == pytest.approx((DAY, DAY))
    assert after[4:] == pytest.approx(before[4:])


def test_replacing_by_unknown_undoes_an_import_but_slot_states_erase_nothing(state_dir):
    merge_history(state_dir, [Span(NOON - DAY, NOON, OWNER)])
    offered = [Span(NOON - DAY, NOON - HOUR, UNKNOWN), Span(NOON - HOUR, NOON, BUSY_SLOTS)]
    assert merge_history(state_dir, offered, replace=True) == Merged(0, 23 * HOUR, HOUR)
    assert totals(state_dir).owner == HOUR


def test_the_time_after_imported_slot_states_is_not_called_off(machine):
    merge_history(machine.state_dir, [Span(NOON - 9 * DAY, NOON - 8 * DAY, BUSY_SLOTS)])
    machine.session(1)
    assert machine.seconds() == (60, 0, 0)


@pytest.mark.parametrize("order", [1, -1])
def test_off_and_unclaimed_from_two_sources_are_not_dozing(state_dir, order):
    for levels in [OFF, UNKNOWN._replace(slots_seen=1, slot_unclaimed=1)][::order]:
        merge_history(state_dir, [Span(NOON - DAY, NOON - HOUR, levels)])
    merge_history(state_dir, [Span(NOON - 2 * HOUR, NOON, DOZING)])
    with read_history(state_dir) as history:
        assert sum(s.seconds * s.levels.dozing for s in history.spans(0, NOON)) == 2 * HOUR


def test_import_replace_says_how_much_it_changed(state_dir, capsys):
    merge_history(state_dir, [Span(NOON - 3 * HOUR, NOON, MEASURED)])
    file = state_dir / "visits.csv"
    file.write_text(f"machine,start,end,state\na,{NOON - 5 * HOUR},{NOON - HOUR},owner\n")
    assert main(["import", str(file), "--replace", "--state-dir", str(state_dir)]) == 0
    said = capsys.readouterr().out
    assert "Added 2 hours" in said and "Changed 2 hours" in said
    found = totals(state_dir)
    assert (found.free, found.owner, found.load_seen) == (HOUR, 4 * HOUR, 3 * HOUR)
