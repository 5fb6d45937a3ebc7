"""`ownerfactor mine`"""

import argparse
import sys
from pathlib import Path

from ownerfactor import settings
from ownerfactor.cli.options import checked
from ownerfactor.cli.outputs import write_private
from ownerfactor.errors import OwnerFactorError
from ownerfactor.mine import desktop
from ownerfactor.mine.client import ask
from ownerfactor.sampler.requests import Request

_ACTIONS = {
    "show": "show what is recorded, and who can see it (the default)",
    "keep-free": "start no job for a while, and vacate those that run",
    "pause": "record nothing for a while",
    "resume": "end a pause",
    "erase": "erase the whole history, for good",
    "opt-out": "record nothing, until opt-in",
    "opt-in": "record again",
}
_LENGTH = settings.length("1s", "2y")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action",
        nargs="?",
        choices=tuple(_ACTIONS),
        default="show",
        help="; ".join(f"{action}: {meaning}" for action, meaning in _ACTIONS.items()),
    )
    parser.add_argument(
        "length",
        nargs="*",
        metavar="LENGTH",
        help="for pause and keep-free, such as 90m, 3h or 2d; for keep-free, `off` ends it "
        "(default: 3h, or the limit if that is less)",
    )
    parser.add_argument("--yes", action="store_true", help="erase without asking")
    files = parser.add_mutually_exclusive_group()
    files.add_argument("--html", type=Path, metavar="FILE", help="show as a page, in this file")
    files.add_argument("--csv", type=Path, metavar="FILE", help="show every row, in this file")
    files.add_argument(
        "--desktop",
        action="store_true",
        help="answer in a notification or the web browser, as the menu entries do",
    )


def run(args: argparse.Namespace) -> int:
    try:
        said = _do(args)
    except (OwnerFactorError, OSError) as error:
        if args.desktop:
            desktop.notify("That did not work", f"{str(error)[:1].upper()}{str(error)[1:]}.")
        raise
    if said and not (args.desktop and desktop.notify("Done", said)):
        print(said)
    return 0


def _do(args: argparse.Namespace) -> str:
    request = Request(args.action, _seconds(args.action, " ".join(args.length)))
    if (args.html or args.csv) and args.action != "show":
        raise OwnerFactorError("--html and --csv go only with show")
    if args.action == "erase":
        return _erase(args.yes)
    if args.action == "show" and args.desktop:
        _save("show-html", desktop.report_file())
        desktop.open_in_browser(desktop.report_file())
        return ""
    if args.html or args.csv:
        _save("show-html" if args.html else "show-csv", args.html or args.csv)
        return ""
    return ask(request)


def _seconds(action: str, text: str) -> int | None:
    if text and action not in ("pause", "keep-free"):
        raise OwnerFactorError(f"{action} takes no length")
    if not text and action == "pause":
        raise OwnerFactorError("say for how long, as in `ownerfactor mine pause 2d`")
    if action == "keep-free" and text.lower() in ("off", "0"):
        return 0
    try:
        return checked(_LENGTH)(text) if text else None
    except argparse.ArgumentTypeError as error:
        raise OwnerFactorError(str(error)) from None


def _save(verb: str, path: Path) -> None:
    write_private(path, ask(Request(verb)).encode())


def _erase(is_sure: bool) -> str:
    if not is_sure:
        print("Erase the whole history of this computer, for good? [y/N] ", end="", flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise OwnerFactorError("nothing was erased; answer y, or add --yes")
    said = ask(Request("erase"))
    desktop.report_file().unlink(missing_ok=True)
    return said
