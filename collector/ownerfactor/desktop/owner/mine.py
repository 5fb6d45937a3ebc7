"""`ownerfactor mine`: the owner's end of the sampler's socket, in a terminal or from the menu."""

import argparse
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from html import escape
from pathlib import Path

from jeepney import DBusAddress, DBusErrorResponse, new_method_call
from jeepney.io.blocking import open_dbus_connection
from jeepney.wrappers import unwrap_msg

from ownerfactor.base import settings
from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.options import checked, write_private
from ownerfactor.base.words import capital
from ownerfactor.desktop.owner.requests import IN_A_JOB, SOCKET_NAME, Refusal, Request, read_answer
from ownerfactor.desktop.session.protocol import SOCKET_DIR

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

_PATIENCE_SECONDS = 180
_RESTART_SECONDS = 15  # longer than systemd takes to bring the sampler back

_PAGE_SECONDS = 120
_NOTIFICATIONS = DBusAddress(
    "/org/freedesktop/Notifications",
    "org.freedesktop.Notifications",
    "org.freedesktop.Notifications",
)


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
            notify("That did not work", f"{capital(str(error))}.")
        raise
    if said and not (args.desktop and notify("Done", said)):
        print(said)
    return 0


def _do(args: argparse.Namespace) -> str:
    request = Request(args.action, _seconds(args.action, " ".join(args.length)))
    if (args.html or args.csv) and args.action != "show":
        raise OwnerFactorError("--html and --csv go only with show")
    if args.action == "erase":
        return _erase(args.yes)
    if args.action == "show" and args.desktop:
        _save("show-html", report_file())
        open_in_browser(report_file())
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
    report_file().unlink(missing_ok=True)
    return said


def ask(request: Request, folder: Path = Path(SOCKET_DIR)) -> str:
    """The sampler's answer. Raises Refusal with its reason."""
    if "_CONDOR_JOB_AD" in os.environ:
        raise Refusal(IN_A_JOB)
    with socket.socket(socket.AF_UNIX) as line:
        _connect(line, folder / SOCKET_NAME)
        line.settimeout(_PATIENCE_SECONDS)
        answer = bytearray()
        try:
            # A refusal may come, and the line be closed, before the request is read.
            with suppress(ConnectionError):
                line.sendall(request.line())
            with suppress(ConnectionError):
                while block := line.recv(1 << 16):
                    answer += block
        except TimeoutError:
            raise OwnerFactorError(f"the sampler did not answer in {_PATIENCE_SECONDS} s") from None
    return read_answer(bytes(answer))


def _connect(line: socket.socket, path: Path) -> None:
    """Connect, waiting for a sampler that a setup, an upgrade or a crash has just restarted."""
    deadline = time.monotonic() + _RESTART_SECONDS
    while path.parent.is_dir() and time.monotonic() < deadline:
        with suppress(FileNotFoundError, ConnectionRefusedError):
            return line.connect(str(path))
        time.sleep(0.2)
    raise OwnerFactorError(
        "ownerfactor's sampler is not running, so nothing was done. Ask an administrator to run "
        "`ownerfactor doctor`"
    )


def report_file() -> Path:
    """Where the owner's page goes. A snap's browser opens only unhidden files in the home."""
    return Path.home() / "ownerfactor-report.html"


def notify(title: str, text: str) -> bool:
    """Show a desktop notification. False if that failed."""
    fields: tuple[object, ...] = ("ownerfactor", 0, "computer", title, escape(text, False), [], {})
    message = new_method_call(_NOTIFICATIONS, "Notify", "susssasa{sv}i", (*fields, -1))
    try:
        with open_dbus_connection("SESSION") as bus:
            unwrap_msg(bus.send_and_get_reply(message, timeout=10))
    except (DBusErrorResponse, OSError, KeyError):
        return False
    return True


def open_in_browser(page: Path) -> None:
    """Open the page, and delete it soon after, so that no copy lies beyond an erase's reach."""
    remover = f"trap 'rm -f \"$0\"' EXIT; trap exit HUP TERM; sleep {_PAGE_SECONDS} & wait"
    quiet = subprocess.DEVNULL
    subprocess.Popen(
        ["sh", "-c", remover, page], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
    )
    try:
        subprocess.run(["xdg-open", page], check=True)
    except (OSError, subprocess.CalledProcessError):
        raise OwnerFactorError(f"no web browser could be started; open {page} in one now") from None
