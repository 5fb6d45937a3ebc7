"""Answering someone who came from the desktop's menu, and has no terminal."""

import subprocess
from html import escape
from pathlib import Path

from jeepney import DBusAddress, DBusErrorResponse, new_method_call
from jeepney.io.blocking import open_dbus_connection
from jeepney.wrappers import unwrap_msg

from ownerfactor.errors import OwnerFactorError

_PAGE_SECONDS = 120
_NOTIFICATIONS = DBusAddress(
    "/org/freedesktop/Notifications",
    "org.freedesktop.Notifications",
    "org.freedesktop.Notifications",
)


def report_file() -> Path:
    """A browser from a snap can open neither a hidden file nor one outside the home folder."""
    return Path.home() / "ownerfactor-report.html"


def notify(title: str, text: str) -> bool:
    """Whether the desktop showed it."""
    fields: tuple[object, ...] = ("ownerfactor", 0, "computer", title, escape(text, False), [], {})
    message = new_method_call(_NOTIFICATIONS, "Notify", "susssasa{sv}i", (*fields, -1))
    try:
        with open_dbus_connection("SESSION") as bus:
            unwrap_msg(bus.send_and_get_reply(message, timeout=10))
    except (DBusErrorResponse, OSError, KeyError):
        return False
    return True


def open_in_browser(page: Path) -> None:
    """The file goes soon after, so that no copy of the history lies where an erase cannot reach."""
    remover = f"trap 'rm -f \"$0\"' EXIT; trap exit HUP TERM; sleep {_PAGE_SECONDS} & wait"
    quiet = subprocess.DEVNULL
    subprocess.Popen(
        ["sh", "-c", remover, page], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
    )
    try:
        subprocess.run(["xdg-open", page], check=True)
    except (OSError, subprocess.CalledProcessError):
        raise OwnerFactorError(f"no web browser could be started; open {page} in one now") from None
