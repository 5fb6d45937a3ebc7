import pytest

from ownerfactor.base.levels import OFF
from ownerfactor.desktop.history.store import merge_history
from ownerfactor.model.forecast.model import Model
from tests.model.forecast.machines import nine_to_five, outlook_at, spans_of

NOW = "2024-03-05 07:10"


@pytest.fixture
def state_dir(tmp_path):
    def habit(local):
        return OFF if local.hour == 3 else nine_to_five(local)

    merge_history(tmp_path / "state", spans_of(habit, "2024-02-26", "2024-03-07"))
    return tmp_path / "state"


@pytest.fixture
def cache(state_dir):
    outlook_at(state_dir, "2024-03-05 02:00", state_dir / "cache")
    return state_dir / "cache"


def test_a_cached_fit_gives_the_same_answer_without_learning_again(state_dir, cache, monkeypatch):
    expected, seen, see = outlook_at(state_dir, NOW), [], Model.see
    monkeypatch.setattr(Model, "see", lambda *args: seen.append(1) or see(*args))
    assert outlook_at(state_dir, NOW, cache) == expected
    assert len(seen) < 3 * 96


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda b: b[:-8], lambda b: bytes(len(b)), lambda b: b[:-9000] + bytes(9000)],
    ids=["empty", "cut short", "zeroed", "partly zeroed"],
)
def test_a_damaged_cache_is_rebuilt(state_dir, cache, damage):
    whole = cache.read_bytes()
    cache.write_bytes(damage(whole))
    assert outlook_at(state_dir, NOW, cache) == outlook_at(state_dir, NOW)
    assert cache.read_bytes() == whole


def test_a_cache_that_cannot_be_written_is_harmless(state_dir):
    assert outlook_at(state_dir, NOW, state_dir / "no" / "cache") == outlook_at(state_dir, NOW)


def test_an_import_of_older_history_counts_at_once(state_dir, cache):
    before = outlook_at(state_dir, NOW)
    merge_history(state_dir, spans_of(nine_to_five, "2024-02-01", "2024-02-26"))
    assert outlook_at(state_dir, NOW, cache) == outlook_at(state_dir, NOW) != before


def test_another_day_or_zone_does_not_use_the_cache(state_dir, cache):
    def tokyo(_):
        return 9 * 3600

    assert outlook_at(state_dir, NOW, cache, tokyo) == outlook_at(state_dir, NOW, None, tokyo)
    tomorrow = "2024-03-06 07:10"
    assert outlook_at(state_dir, tomorrow, cache) == outlook_at(state_dir, tomorrow)
