"""`ownerfactor-session`: tells the sampler, when it asks, how long this desktop has been idle."""

import fcntl
import math
import os
import select
import socket
import sys
from contextlib import suppress

from ownerfactor.desktop.session.dbus import Buses
from ownerfactor.desktop.session.display import Display
from ownerfactor.desktop.session.protocol import NOT_THERE, QUESTION, SOCKET_DIR, SOCKET_NAME

_RETRY_SECONDS = 2


def main() -> None:
    if sys.argv[1:]:
        print(f"{__doc__} It takes no arguments, and starts by itself at each login.")
        return
    try:
        name, display = _open_display()
        if _is_first_for(name):
            _serve(name, display)
    except OSError as error:
        sys.exit(f"ownerfactor-session: {error}")


def _open_display() -> tuple[str, Display]:
    # Each is imported only where it is needed, to save memory.
    if name := os.environ.get("WAYLAND_DISPLAY"):
        from ownerfactor.desktop.session.wayland import Wayland

        return name, Wayland(name)
    if (name := os.environ.get("DISPLAY")) and os.environ.get("XDG_SESSION_TYPE") != "wayland":
        from ownerfactor.desktop.session.x11 import X11

        return name.removesuffix(".0"), X11()
    raise OSError("this is not a desktop session")


def _is_first_for(display: str) -> bool:
    if not (folder := os.environ.get("XDG_RUNTIME_DIR")):
        return True
    path = f"{folder}/ownerfactor-session.{os.path.basename(display)}.lock"
    with suppress(BlockingIOError):
        fcntl.flock(os.open(path, os.O_CREAT, 0o600), fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


def _serve(name: str, display: Display) -> None:
    """Answer the sampler until the display goes, or `setup execute --remove` takes its folder."""
    buses, sampler = Buses(), None
    while sampler or os.path.isdir(SOCKET_DIR):
        sampler = sampler or _connect()
        news = buses.sleep_signals and buses.sleep_signals.sock
        watched = [line for line in (display, news, sampler) if line]
        ready, _, _ = select.select(watched, [], [], None if sampler else _RETRY_SECONDS)
        if display in ready:
            display.follow()
        elif news in ready:
            buses.follow_sleep()
        elif sampler and ready:
            try:
                if not (question := sampler.recv(16)):
                    raise ConnectionResetError
                # Silence makes the time unknown, which is better than a guess.
                if idleness := buses.gnome_idleness() or display.idleness():
                    locked = idleness.seconds < _away_after(question) and buses.is_shut_away(name)
                    sampler.send(b"%d" % (NOT_THERE if locked else idleness.seconds))
            except OSError:
                sampler.close()
                sampler = None


def _away_after(question: bytes) -> float:
    digits = question.removeprefix(QUESTION)
    return int(digits) if digits.isdigit() else math.inf


def _connect() -> socket.socket | None:
    sampler = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    # If someone floods the socket, this waits its turn.
    if sampler.connect_ex(f"{SOCKET_DIR}/{SOCKET_NAME}") == 0:
        return sampler
    sampler.close()
    return None
