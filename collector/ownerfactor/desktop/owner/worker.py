"""The short-lived process that answers `ownerfactor mine show`. The sampler starts it."""

import io
import re
import signal
import socket
import sys
from collections.abc import Mapping
from pathlib import Path

from ownerfactor.base.errors import OwnerFactorError, ProgramError
from ownerfactor.base.pages import render
from ownerfactor.base.words import printable
from ownerfactor.condor.collector import evaluate, number
from ownerfactor.desktop.history.reader import read_history
from ownerfactor.desktop.owner.overview import make_overview
from ownerfactor.desktop.owner.requests import answer
from ownerfactor.desktop.sampler.config import usable_knobs
from ownerfactor.desktop.sources.startd import read_address
from ownerfactor.desktop.views.rows import write_csv
from ownerfactor.desktop.views.window import recorded
from ownerfactor.model.catalog import ATTRIBUTES

_LONGEST_SECONDS = 150  # An asker who does not read must not keep it for ever.
_HTCONDORS_OWN = {
    "KeyboardIdle": "Seconds since the last key press or mouse movement.",
    "ConsoleIdle": "The same, without remote logins.",
    "TotalLoadAvg": "How busy the processor is.",
    "State": "Whether HTCondor takes the computer to be in use by its owner.",
}


def _text(state_dir: Path, is_owner: bool) -> str:
    knobs = usable_knobs()
    overview = make_overview(state_dir, knobs, is_owner)
    days = overview.record.days if overview.record else []
    ours = {name: attribute.meaning.replace("`", "") for name, attribute in ATTRIBUTES.items()}
    for name in re.findall(r"\bOwner\w+", knobs.get("STARTD_ATTRS", "")):
        for suffix in ("", "Value", "Time"):  # The startd adds those two to one that it latches.
            ours.setdefault(name + suffix, "Part of the rule by which this computer takes jobs.")
    sections = {
        overview.headline: [overview.state],
        "What is recorded": overview.recorded,
        "When it was in use": overview.lately + [f"{d.name}: {d.visits}" for d in days if d.visits],
        "Who can see what": [": ".join(pair) for pair in overview.readers.items()],
        "What you can do": [": ".join(pair) for pair in overview.controls.items()],
        "What the pool can read now": _advertised(ours | _HTCONDORS_OWN, knobs),
    }
    return "\n\n".join("\n  ".join([title, *lines]) for title, lines in sections.items())


def _advertised(meanings: Mapping[str, str], knobs: Mapping[str, str]) -> list[str]:
    """What the startd really tells the pool, one attribute a line."""
    try:
        where = "-direct", read_address(knobs.get("STARTD_ADDRESS_FILE", ""))
        slot = next(evaluate(list(meanings), where, 10), ())
    except ProgramError as error:
        return [f"Nothing new, because HTCondor does not answer: {error}."]
    return [
        f"{name} = {_rounded(value)}  ({meanings[name]})"
        for name, value in zip(meanings, slot, strict=False)
        if value != "undefined"
    ]


def _rounded(value: str) -> str:
    return printable(value) if (found := number(value)) is None else f"{round(found, 3):.12g}"


def _page(state_dir: Path, is_owner: bool) -> str:
    overview = make_overview(state_dir, usable_knobs(), is_owner)
    return render(
        Path(__file__).with_name("owner.html"), name=socket.gethostname(), **overview._asdict()
    )


def _rows(state_dir: Path, is_owner: bool) -> str:
    assert is_owner
    with read_history(state_dir) as history:
        rows = list(history.spans(*recorded(history)))
    write_csv(text := io.StringIO(), socket.gethostname(), rows)
    return text.getvalue()


def main(verb: str, asker: str, state_dir: str) -> None:
    signal.pthread_sigmask(signal.SIG_SETMASK, ())  # It inherits those that the sampler blocks.
    signal.alarm(_LONGEST_SECONDS)
    show = {"show": _text, "show-html": _page, "show-csv": _rows}[verb]
    try:
        reply = answer(show(Path(state_dir), asker == "owner"))
    except (OwnerFactorError, OSError) as error:
        reply = answer(str(error), done=False)
    sys.stdout.buffer.write(reply)


if __name__ == "__main__":
    main(*sys.argv[1:])
