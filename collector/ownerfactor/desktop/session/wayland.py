"""Idle time from ext-idle-notify, which sway, KDE and most other Wayland desktops offer.

The protocol is spoken directly: a binding would need a compiler, and 5 MiB more.
"""

import os
import socket
import struct
import sys

from ownerfactor.desktop.session.display import Idleness, now

_NOTICE_SECONDS = 5  # the server tells us of idleness when it has lasted this long

# We number the objects, in the order in which we make them.
_DISPLAY, _REGISTRY, _LISTED, _SEAT, _NOTIFIER, _USE, _INPUT = range(1, 8)
# The numbers of requests and events, each within its own interface.
_SYNC, _GET_REGISTRY, _BIND, _GET_IDLE_NOTIFICATION, _GET_INPUT_IDLE_NOTIFICATION = 0, 1, 0, 1, 2
_GLOBAL, _IDLED = 0, 0


class Wayland:
    def __init__(self, name: str) -> None:
        self._server = socket.socket(socket.AF_UNIX)
        self._server.connect(os.path.join(os.environ.get("XDG_RUNTIME_DIR", ""), name))
        self._idle_since: dict[int, float | None] = {}  # by notification; None while in use
        self.offered = self._list_globals()
        if b"wl_seat" in self.offered and b"ext_idle_notifier_v1" in self.offered:
            self._watch(self.offered)

    def fileno(self) -> int:
        return self._server.fileno()

    def follow(self) -> None:
        sender, event, _ = self._receive()
        if sender in self._idle_since:
            self._idle_since[sender] = now() - _NOTICE_SECONDS if event == _IDLED else None

    def idleness(self) -> Idleness | None:
        idle = {key: now() - since if since else 0 for key, since in self._idle_since.items()}
        return Idleness(idle.get(_INPUT, idle[_USE]), idle[_USE]) if idle else None

    def _list_globals(self) -> dict[bytes, tuple[int, int]]:
        """Each interface's number and version."""
        self._send(_DISPLAY, _GET_REGISTRY, _REGISTRY)
        self._send(_DISPLAY, _SYNC, _LISTED)
        offered: dict[bytes, tuple[int, int]] = {}
        for sender, event, body in iter(self._receive, None):
            if sender == _LISTED:
                break
            if (sender, event) == (_REGISTRY, _GLOBAL):
                number, *_, version = memoryview(body).cast("I")
                offered.setdefault(body[8:].partition(b"\0")[0], (number, version))
        return offered

    def _watch(self, offered: dict[bytes, tuple[int, int]]) -> None:
        self._send(_REGISTRY, _BIND, offered[b"wl_seat"][0], b"wl_seat", 1, _SEAT)
        number, version = offered[b"ext_idle_notifier_v1"]
        self._send(_REGISTRY, _BIND, number, b"ext_idle_notifier_v1", min(version, 2), _NOTIFIER)
        requests = {_USE: _GET_IDLE_NOTIFICATION}
        if version >= 2:  # Only this one can tell input from a video.
            requests[_INPUT] = _GET_INPUT_IDLE_NOTIFICATION
        for notification, request in requests.items():
            self._send(_NOTIFIER, request, notification, 1000 * _NOTICE_SECONDS, _SEAT)
            self._idle_since[notification] = None

    def _send(self, target: int, request: int, *arguments: int | bytes) -> None:
        body = b"".join(map(_encoded, arguments))
        self._server.sendall(struct.pack("II", target, (len(body) + 8) << 16 | request) + body)

    def _receive(self) -> tuple[int, int, bytes]:
        sender, size_and_event = struct.unpack("II", self._read(8))
        size, event = divmod(size_and_event, 1 << 16)
        return sender, event, self._read(size - 8)

    def _read(self, size: int) -> bytes:
        if len(data := self._server.recv(size, socket.MSG_WAITALL)) < size:
            sys.exit()
        return data


def _encoded(argument: int | bytes) -> bytes:
    if isinstance(argument, int):
        return struct.pack("I", argument)
    return struct.pack(f"I{len(argument) + 1}s0I", len(argument) + 1, argument)
