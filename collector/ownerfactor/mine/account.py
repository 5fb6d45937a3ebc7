"""All that is held about this machine, and all that the pool can read, in an owner's words."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from ownerfactor import settings
from ownerfactor.attributes.catalog import ATTRIBUTES
from ownerfactor.choices import read_choices
from ownerfactor.condor.collector import evaluate
from ownerfactor.condor.startd import read_address
from ownerfactor.errors import NoHistory, OwnerFactorError, ProgramError
from ownerfactor.history.reader import read_history
from ownerfactor.levels import DAY
from ownerfactor.report.window import recorded
from ownerfactor.sampler.controls import freedom, recording
from ownerfactor.sampler.knobs import usable_knobs
from ownerfactor.words import clock, duration, listed, moment, printable

_DAYS_LISTED = 14
_HTCONDORS_OWN = {
    "KeyboardIdle": "Seconds since the last key press or mouse movement.",
    "ConsoleIdle": "The same, without remote logins.",
    "TotalLoadAvg": "How busy the processor is.",
    "State": "Whether HTCondor takes the computer to be in use by its owner.",
}


def sections(state_dir: Path) -> dict[str, list[str]]:
    """Lines of plain text, by heading."""
    knobs, choices, now = usable_knobs(), read_choices(), int(time.time())
    ours = {name: attribute.meaning.replace("`", "") for name, attribute in ATTRIBUTES.items()}
    for name in re.findall(r"\bOwner\w+", knobs.get("STARTD_ATTRS", "")):
        ours.setdefault(name, "Part of the rule by which this computer takes jobs.")
    return {
        "Your choices": [recording(choices, now), freedom(choices, now)],
        "What is held on this computer": list(_held(state_dir, knobs)),
        "What the pool can read from ownerfactor": _advertised(ours, knobs),
        "What HTCondor itself also tells the pool": _advertised(_HTCONDORS_OWN, knobs),
    }


def use_by_day(state_dir: Path) -> list[str]:
    now = int(time.time())
    visits: list[tuple[int, int]] = []
    with suppress(OwnerFactorError), read_history(state_dir) as history:  # `sections` says why.
        spans = history.spans(now - _DAYS_LISTED * DAY, now)
        for is_used, run in groupby(spans, lambda span: span.levels.owner > 0):
            visit = list(run)
            visits += [(visit[0].start, visit[-1].end)] if is_used else []
    by_day = groupby(visits, lambda visit: _day(visit[0]))
    return [f"{day}: {', '.join(_stretch(*visit) for visit in some)}" for day, some in by_day]


def _held(state_dir: Path, knobs: Mapping[str, str]) -> Iterator[str]:
    try:
        with read_history(state_dir) as history:
            start, end = recorded(history)
            total = history.totals(start, end)
    except NoHistory:
        yield "There is no history."
    except OwnerFactorError as error:
        yield f"The history cannot be read: {error}."
    else:
        states = {"in use": total.owner, "free": total.free, "off": total.off}
        states["unknown"] = end - start - sum(states.values())
        told = [f"{state} for {duration(seconds)}" for state, seconds in states.items()]
        yield f"A history from {moment(start)} to {moment(end)}, in {state_dir}."
        yield f"In that time the computer was {listed(told)}."
        yield "It also holds the processor's load, the free memory, and what HTCondor was doing."
        yield "`ownerfactor mine show --csv FILE` gives you every row of it."
    yield f"Records are kept for at most {duration(settings.KEEP.read(knobs))}."
    yield "No record says who used the computer, or for what."


def _advertised(meanings: Mapping[str, str], knobs: Mapping[str, str]) -> list[str]:
    """The startd is asked, so this is what it really tells."""
    try:
        where = "-direct", read_address(knobs.get("STARTD_ADDRESS_FILE", ""))
        slot = next(evaluate(list(meanings), where, 10), ())
    except ProgramError as error:
        return [f"Nothing new, because HTCondor does not answer: {error}."]
    return [
        f"{name} = {printable(value)}  ({meanings[name]})"
        for name, value in zip(meanings, slot, strict=False)
        if value != "undefined"
    ]


def _stretch(start: int, end: int) -> str:
    return f"{clock(start)} to {'' if _day(start) == _day(end) else f'{_day(end)} '}{clock(end)}"


def _day(unix_time: int) -> str:
    return time.strftime("%a %d %b", time.localtime(unix_time))
