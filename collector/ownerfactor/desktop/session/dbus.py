"""What GNOME and logind tell about this session."""

import math
import os
from contextlib import suppress
from typing import Any

from jeepney import (
    DBusAddress,
    DBusErrorResponse,
    HeaderFields,
    MatchRule,
    MessageFlag,
    message_bus,
    new_method_call,
)
from jeepney.io.blocking import open_dbus_connection
from jeepney.wrappers import unwrap_msg

from ownerfactor.desktop.session.display import Idleness, now
from ownerfactor.desktop.session.protocol import PATIENCE_SECONDS

_IDLE_MONITOR = DBusAddress(
    "/org/gnome/Mutter/IdleMonitor/Core",
    "org.gnome.Mutter.IdleMonitor",
    "org.gnome.Mutter.IdleMonitor",
)
_GNOME_SESSION = DBusAddress(
    "/org/gnome/SessionManager", "org.gnome.SessionManager", "org.gnome.SessionManager"
)
_IDLE_INHIBITOR = 8
_OWN_SESSION = DBusAddress(
    "/org/freedesktop/login1/session/auto",
    "org.freedesktop.login1",
    "org.freedesktop.DBus.Properties",
)
_SLEEP_SIGNAL = MatchRule(type="signal", sender="org.freedesktop.login1", member="PrepareForSleep")
_WAKING_SECONDS = 3  # how far apart Mutter and we may hear of the same wake
# Longer than the sampler waits for us, so that a slow reply is never taken for a no.
_REPLY_SECONDS = PATIENCE_SECONDS + 1


class Buses:
    def __init__(self) -> None:
        self._connections: dict[str, Any] = {}
        # A user's desktops share one bus, so Mutter may be that of another screen.
        self._is_gnome = "GNOME" in os.environ.get("XDG_CURRENT_DESKTOP", "").upper()
        self._input_before_sleep: float | None = None
        self._woke = -math.inf
        self.sleep_signals: Any = None  # a connection; call `follow_sleep` when it has news
        if self._is_gnome:
            with suppress(OSError):
                self.sleep_signals = open_dbus_connection("SYSTEM")
                self.sleep_signals.send(message_bus.AddMatch(_SLEEP_SIGNAL))

    def gnome_idleness(self) -> Idleness | None:
        if not self._is_gnome or (last_input := self._last_input()) is None:
            return None
        idle = now() - last_input
        held = self._ask("SESSION", _GNOME_SESSION, "IsInhibited", "u", (_IDLE_INHIBITOR,))
        return Idleness(idle, 0 if held else idle)

    def follow_sleep(self) -> None:
        try:
            while True:
                message = self.sleep_signals.receive(timeout=0)
                if HeaderFields.destination in message.header.fields:
                    continue  # Anyone may write to us, but only logind's broadcast gets here.
                if message.body == (True,):
                    self._input_before_sleep = self._last_input()
                else:
                    self._woke = now()
        except TimeoutError:
            pass
        except OSError:
            self.sleep_signals = None

    def is_shut_away(self, display: str) -> bool:
        """Whether the session of that display is known to be locked, or not in front."""
        session = self._ask("SYSTEM", _OWN_SESSION, "GetAll", "s", ("",)) or {}
        found = {name: value for name, (_, value) in session.items()}
        # For a program outside any session, logind picks one of the user's.
        is_ours = found.get("Display") == display or (
            found.get("Type") == "wayland" and display.startswith("wayland")
        )
        return is_ours and bool(found.get("LockedHint") or not found["Active"])

    def _last_input(self) -> float | None:
        """When GNOME last saw input. Mutter takes each wake from sleep for input, but we do not."""
        if (milliseconds := self._ask("SESSION", _IDLE_MONITOR, "GetIdletime")) is None:
            return None
        moment: float = now() - milliseconds / 1000
        is_the_wake = abs(moment - self._woke) < _WAKING_SECONDS
        return (self._input_before_sleep or moment) if is_the_wake else moment

    def _ask(self, bus: str, *call: Any) -> Any:
        """The answer's one value, or None."""
        message = new_method_call(*call)
        message.header.flags |= MessageFlag.no_auto_start
        try:
            if bus not in self._connections:
                self._connections[bus] = open_dbus_connection(bus)
            reply = self._connections[bus].send_and_get_reply(message, timeout=_REPLY_SECONDS)
            return unwrap_msg(reply)[0]
        except (DBusErrorResponse, TimeoutError):
            return None
        except (OSError, KeyError):  # There is no such bus, or it has restarted.
            self._connections.pop(bus, None)
            return None
