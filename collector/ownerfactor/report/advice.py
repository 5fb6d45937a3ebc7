"""The answer that opens the replay's page: what to turn on, and the work that it would save."""

from typing import NamedTuple

from ownerfactor.replay.results import RECOMMENDED, Replay, Run
from ownerfactor.words import count, percent

LOAD = "medium"
FEWEST_BY_DAY = 100  # decisions, from which to compare the ways to rank
# Each setup, and where it is run.
_RANKING = {"execute": "on each desktop", "manager": "on the central manager"}
_EVERYTHING = _RANKING | {"submit": "on each access point, where jobs are submitted"}
# Less than these can be the luck of one run of the queue.
_WORTH_SAVING = 0.1
_FINISHES_AS_MUCH = 0.97


class Advice(NamedTuple):
    headline: str
    detail: str
    setups: dict[str, str]
    run: Run | None  # with those setups, or else with all; None if there is too little to tell


def advice(result: Replay) -> Advice:
    base = result.run(LOAD, "random")
    seen = count(result.queue_decisions, "decision")
    if not (result.can_tell(LOAD) and base.finished_hours):
        return Advice(
            "Too little to tell",
            f"The record gives {seen}, with {count(base.evictions, 'eviction')} of jobs placed at "
            "random. Try again with more machines, or a longer time.",
            {},
            None,
        )

    def figures(run: Run) -> str:
        return (
            f"At {LOAD} load, evictions would throw away {run.lost_hours:,.0f} hours of work, "
            f"against {base.lost_hours:,.0f} with jobs placed at random. The pool would finish "
            f"{run.finished_hours / base.finished_hours:.0%} as much work. That is from {seen}"
            + ("." if result.job_log else ", with made-up jobs that state their length.")
        )

    everything, ranking = result.run(LOAD, RECOMMENDED), result.run(LOAD, "forecast")
    options = (
        ("ranking and the gate", _EVERYTHING, everything),
        ("ranking alone", _RANKING, ranking),
    )
    for name, setups, run in options:
        keeps_up = run.finished_hours >= _FINISHES_AS_MUCH * base.finished_hours
        if keeps_up and (share := saved(run, base)) >= _WORTH_SAVING:
            headline = f"Turn on {name}, to save {percent(share)} of the lost work"
            but = "" if run is everything else " With the gate too, it would not do as well."
            return Advice(headline, figures(run) + but, setups, run)
    if (share := saved(everything, base)) >= _WORTH_SAVING:
        headline = f"The gate would save {percent(share)} of the lost work, but less would finish"
        return Advice(headline, figures(everything), _EVERYTHING, everything)
    return Advice("It would save little here", figures(everything), {}, everything)


def saved(run: Run, base: Run) -> float:
    """The share of the work that `base` loses, and `run` does not."""
    return 1 - run.lost_hours / base.lost_hours if base.lost_hours else 0.0
