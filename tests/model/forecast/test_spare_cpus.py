import random

import pytest

from ownerfactor.base.levels import Levels
from ownerfactor.desktop.history.store import merge_history
from tests.model.forecast.machines import nine_to_five, outlook_at, spans_of


def using(cores):
    owner = float(cores > 0.5)
    return Levels(free=1 - owner, owner=owner, load_seen=1, owner_load=cores, cores=6)


@pytest.fixture(scope="module", params=[0, 0.3], ids=["exact", "noisy"])
def two_of_six_by_day(tmp_path_factory, request):
    rng = random.Random(1)

    def habit(local):
        at_work = local.weekday() < 5 and 8 <= local.hour < 16
        return using(2 * at_work + rng.uniform(0, request.param))

    state_dir = tmp_path_factory.mktemp("state")
    merge_history(state_dir, spans_of(habit, "2024-03-04", "2024-04-08"))
    return state_dir


@pytest.mark.parametrize(
    ("time", "spare"),
    [
        ("2024-03-26 10:00", 4),  # Tuesday
        ("2024-03-26 22:00", 6),
        ("2024-03-24 12:00", 6),  # Sunday
        ("2024-03-05 10:00", 4),  # the second day
        ("2024-04-02 04:00", 6),  # summer time has just begun
        ("2024-04-02 04:05", 4),
        ("2024-04-02 16:15", 6),
    ],
)
def test_the_owner_keeps_the_cores_that_they_will_use(two_of_six_by_day, time, spare):
    assert outlook_at(two_of_six_by_day, time).spare_cpus == spare


@pytest.mark.parametrize(("heavy_days", "spare"), [({6}, 5), ({6, 12, 14, 20}, 1)])
def test_only_what_happens_more_than_once_in_ten_counts(tmp_path, heavy_days, spare):
    def habit(local):
        return using(5 if local.day in heavy_days and local.hour == 11 else 1)

    merge_history(tmp_path, spans_of(habit, "2024-02-20", "2024-03-27"))
    assert outlook_at(tmp_path, "2024-03-26 10:00").spare_cpus == spare


@pytest.mark.parametrize(("load", "spare"), [(3, 3), (6.6, 0)])
def test_cores_in_use_now_are_not_spare(tmp_path, load, spare):
    def habit(local):
        return using(load if local.day == 26 else 0)

    merge_history(tmp_path, spans_of(habit, "2024-03-18", "2024-03-26 10:00"))
    assert outlook_at(tmp_path, "2024-03-26 10:00").spare_cpus == spare


def test_imported_history_does_not_read_as_zero_load(tmp_path):
    merge_history(tmp_path, spans_of(nine_to_five, "2024-03-18", "2024-03-27"))
    assert outlook_at(tmp_path, "2024-03-26 22:00").spare_cpus is None
