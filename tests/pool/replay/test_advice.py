"""What opens a replay, from made-up runs of the queue."""

import pytest

from ownerfactor.pool.replay.advice import advice
from ownerfactor.pool.replay.results import QueueRun, Replay
from ownerfactor.pool.replay.workload import LOADS

STOCK = QueueRun("", "", None, 900, 800, 500, 1000, 200, 10.0, 50.0, 3.0)


def advised(light=None, medium=None, kept=9.0, evictions=500):
    """Ours takes 9 hours to stock's 10, but for the changes given for a load."""
    changes = {"light": light, "medium": medium}
    runs = {"stock": {}, "stock_12h": {}, "keep_suspended": {"turnaround_hours": kept}}
    queue = [
        STOCK._replace(load=load, policy=policy, evictions=evictions)._replace(**fields)
        for load in LOADS
        for policy, fields in (
            runs | {"recommended": {"turnaround_hours": 9.0} | (changes.get(load) or {})}
        ).items()
    ]
    return advice(Replay(9, "UTC", 0, 1, 1800, [], 2000, None, queue))


def test_it_leads_with_turnaround_against_stock():
    assert (
        advised().headline
        == "Turnaround would be 10% shorter than on stock HTCondor at medium load"
    )
    assert "20% longer than on stock" in advised(medium={"turnaround_hours": 12.0}).headline


@pytest.mark.parametrize(
    ("light", "said"),
    [
        ({"turnaround_hours": 10.5}, "it would be 5% longer at light load"),
        ({"finished_hours": 890}, "11% less work would finish at light load"),
        ({"longest_wait_hours": 99.0}, "would rise from 50.0 to 99.0 hours at light load"),
    ],
)
def test_the_lead_names_whatever_is_worse_at_any_load(light, said):
    assert ", but " in (headline := advised(light=light).headline) and headline.endswith(said)


@pytest.mark.parametrize(("kept", "option"), [(6.0, " --keep-suspended 12h"), (8.5, "")])
def test_keeping_jobs_suspended_is_advised_only_where_it_pays(kept, option):
    assert advised(kept=kept).setups[0][0] == f"sudo ownerfactor setup execute{option}"


def test_a_handful_of_evictions_proves_nothing():
    assert advised(evictions=3)[::3] == ("Too little to tell", ())
