"""What the replay's page advises, from made-up runs of the queue."""

import pytest

from ownerfactor.replay.results import Replay, Run
from ownerfactor.report.advice import advice

ALL = ["execute", "manager", "submit"]


def advised(recommended, ranking, evictions=500):
    """Each is the hours lost and finished. Random placement loses 200, and finishes 1,000."""
    hours = {"random": (200, 1000), "recommended": recommended, "forecast": ranking}
    queue = [
        Run("medium", policy, None, 900, 800, evictions, finished, lost, 5.0, 9.0)
        for policy, (lost, finished) in hours.items()
    ]
    found = advice(Replay(9, "UTC", 0, 1, 1800, [], 2000, None, queue))
    return found.headline, list(found.setups)


@pytest.mark.parametrize(
    ("recommended", "ranking", "headline", "setups"),
    [
        ((50, 990), (150, 1000), "Turn on ranking and the gate, to save 75% of", ALL),
        ((50, 800), (150, 1000), "Turn on ranking alone, to save 25% of", ALL[:2]),
        ((50, 800), (195, 1000), "The gate would save 75% of the lost work, but less", ALL),
        ((190, 1000), (210, 1000), "It would save little here", []),
    ],
)
def test_it_advises_what_saves_work_and_finishes_as_much(recommended, ranking, headline, setups):
    found = advised(recommended, ranking)
    assert (found[0][: len(headline)], found[1]) == (headline, setups)


def test_a_handful_of_evictions_proves_nothing():
    assert advised((0, 1000), (0, 1000), evictions=3) == ("Too little to tell", [])
