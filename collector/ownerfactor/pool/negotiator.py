"""The negotiator's ranks, and what they make of machines."""

from collections.abc import Mapping, Sequence
from tempfile import NamedTemporaryFile
from typing import NamedTuple

from ownerfactor.base.programs import run_program
from ownerfactor.condor.classad import Value, render
from ownerfactor.condor.collector import evaluate, number

_KNOBS = ("NEGOTIATOR_PRE_JOB_RANK", "NEGOTIATOR_POST_JOB_RANK", "NEGOTIATOR_DEPTH_FIRST")


class Ranks(NamedTuple):
    before_job: str
    after_job: str
    depth_first: bool


def ranks_in(knobs: Mapping[str, str]) -> Ranks:
    before, after, depth_first = (knobs.get(knob) or "0" for knob in _KNOBS)
    return Ranks(before, after, depth_first.lower() in ("true", "1"))


def running_ranks() -> Ranks:
    """Those in force, from the pool's negotiator itself. This needs only READ access."""
    replies = {
        knob: run_program("condor_config_val", "-negotiator", knob).strip() for knob in _KNOBS
    }
    return ranks_in({knob: text for knob, text in replies.items() if text != "Not defined"})


def rank_values(rank: str, slots: Sequence[Mapping[str, Value]]) -> list[float | None]:
    """What HTCondor makes of the expression in each of these made-up slot ads."""
    with NamedTemporaryFile("w") as file:
        for index, slot in enumerate(slots):
            file.write(render({"MyType": "Machine", "Name": f"slot@{index:04}", **slot}) + "\n")
        file.flush()
        rows = evaluate([f"real({rank})"], ["-ads", file.name, "-sort", "Name"], timeout=10)
    return [number(text) for (text,) in rows]
