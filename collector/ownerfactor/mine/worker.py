"""The short-lived process that reads the history for an owner. The sampler starts it."""

import io
import signal
import socket
import sys
from pathlib import Path

from ownerfactor.errors import OwnerFactorError
from ownerfactor.history.reader import read_history
from ownerfactor.mine.account import sections, use_by_day
from ownerfactor.report.export import write_csv
from ownerfactor.report.machine import describe
from ownerfactor.report.pages import machine_page
from ownerfactor.report.window import recorded
from ownerfactor.sampler.requests import answer
from ownerfactor.sampler.signals import TAKEN

_LONGEST_SECONDS = 150  # An asker who does not read must not keep it for ever.


def _text(state_dir: Path) -> str:
    told = sections(state_dir) | {"When it was in use lately": use_by_day(state_dir)}
    return "\n\n".join("\n  ".join([title, *lines]) for title, lines in told.items() if lines)


def _page(state_dir: Path) -> str:
    return machine_page(socket.gethostname(), describe(state_dir, None), sections(state_dir))


def _rows(state_dir: Path) -> str:
    with read_history(state_dir) as history:
        rows = list(history.spans(*recorded(history)))
    write_csv(text := io.StringIO(), socket.gethostname(), rows)
    return text.getvalue()


def main(verb: str, state_dir: str) -> None:
    signal.pthread_sigmask(signal.SIG_UNBLOCK, TAKEN)
    signal.alarm(_LONGEST_SECONDS)
    show = {"show": _text, "show-html": _page, "show-csv": _rows}[verb]
    try:
        reply = answer(show(Path(state_dir)))
    except (OwnerFactorError, OSError) as error:
        reply = answer(str(error), done=False)
    sys.stdout.buffer.write(reply)


if __name__ == "__main__":
    main(*sys.argv[1:])
