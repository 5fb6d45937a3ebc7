"""Runs in a desktop: `typist.py KIND` taps Shift twice a second, through the display server."""

import glob
import subprocess
import sys
import time

SHIFT = 42  # the kernel's code for it


def gnome():
    from jeepney import DBusAddress, new_method_call
    from jeepney.io.blocking import open_dbus_connection

    bus, service = open_dbus_connection(), "org.gnome.Mutter.RemoteDesktop"

    def call(path, interface, *method):
        message = new_method_call(DBusAddress(path, service, interface), *method)
        return bus.send_and_get_reply(message).body

    (session,) = call("/org/gnome/Mutter/RemoteDesktop", service, "CreateSession")
    call(session, f"{service}.Session", "Start")
    while True:
        for down in (True, False):
            call(session, f"{service}.Session", "NotifyKeyboardKeycode", "ub", (SHIFT, down))
        yield


def kde():
    import os

    sys.path += glob.glob("/opt/ownerfactor/lib/*/site-packages")
    from ownerfactor.desktop.session.wayland import Wayland

    kwin, interface, keyboard = (
        Wayland(os.environ["WAYLAND_DISPLAY"]),
        b"org_kde_kwin_fake_input",
        7,
    )
    kwin._send(2, 0, kwin.offered[interface][0], interface, 4, keyboard)
    kwin._send(keyboard, 0, b"tests", b"typing")  # authenticate
    while True:
        for down in (1, 0):
            kwin._send(keyboard, 10, SHIFT, down)  # keyboard_key
        yield


def by_tool(*command):
    while True:
        yield subprocess.run(command, check=True)


TAPS = {
    "gnome": gnome(),
    "kde": kde(),
    "sway": by_tool("wtype", "-k", "Shift_L"),
    "xfce": by_tool("xdotool", "key", "shift"),
}

if __name__ == "__main__":
    for _ in TAPS[sys.argv[1]]:
        time.sleep(0.5)
