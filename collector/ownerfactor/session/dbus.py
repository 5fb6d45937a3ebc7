"""What GNOME and logind tell about this session."""

import os
from typing import Any

from jeepney import DBusAddress, DBusErrorResponse, MessageFlag, new_method_call
from jeepney.io.blocking import open_dbus_connection
from jeepney.wrappers import unwrap_msg

from ownerfactor.session.display import Idleness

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


class Buses:
    def __init__(self) -> None:
        self._connections: dict[str, Any] = {}

    def gnome_idleness(self) -> Idleness | None:
        # A user's desktops share one bus, so Mutter may be that of another screen.
        if "GNOME" not in os.environ.get("XDG_CURRENT_DESKTOP", "").upper():
            return None
        if (milliseconds := self._ask("SESSION", _IDLE_MONITOR, "GetIdletime")) is None:
            return None
        held = self._ask("SESSION", _GNOME_SESSION, "IsInhibited", "u", (_IDLE_INHIBITOR,))
        return Idleness(milliseconds / 1000, 0 if held else milliseconds / 1000)

    def is_shut_away(self, display: str) -> bool:
        """Whether the session of that display is known to be locked, or not in front."""
        session = self._ask("SYSTEM", _OWN_SESSION, "GetAll", "s", ("",)) or {}
        found = {name: value for name, (_, value) in session.items()}
        # For a program outside any session, logind picks one of the user's.
        is_ours = found.get("Display") == display or (
            found.get("Type") == "wayland" and display.startswith("wayland")
        )
        return is_ours and bool(found.get("LockedHint") or not found["Active"])

    def _ask(self, bus: str, *call: Any) -> Any:
        """The answer's one value, or None."""
        message = new_method_call(*call)
        message.header.flags |= MessageFlag.no_auto_start
        try:
            if bus not in self._connections:
                self._connections[bus] = open_dbus_connection(bus)
            return unwrap_msg(self._connections[bus].send_and_get_reply(message, timeout=0.5))[0]
        except (DBusErrorResponse, TimeoutError):
            return None
        except (OSError, KeyError):  # There is no such bus, or it has restarted.
            self._connections.pop(bus, None)
            return None
