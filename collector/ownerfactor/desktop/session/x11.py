"""Idle time from X's screensaver extension. Video players reset it as input does."""

from ctypes import CDLL, Structure, byref, c_int, c_ulong, c_void_p

from ownerfactor.desktop.session.display import Idleness


class _ScreenSaverInfo(Structure):
    _fields_ = (
        ("window", c_ulong),
        ("state", c_int),
        ("kind", c_int),
        ("til_or_since", c_ulong),
        ("idle", c_ulong),
        ("event_mask", c_ulong),
    )


class X11:
    def __init__(self) -> None:
        self._xlib = CDLL("libXss.so.1")  # It brings libX11's functions with it.
        self._xlib.XOpenDisplay.restype = c_void_p
        self._xlib.XDefaultRootWindow.restype = c_ulong
        self._server = c_void_p(self._xlib.XOpenDisplay(None))
        if not self._server:
            raise OSError("the X display cannot be opened")
        # Xwayland sees only the input that goes to X programs.
        self._tells = self._has(b"MIT-SCREEN-SAVER") and not self._has(b"XWAYLAND")

    def fileno(self) -> int:
        return int(self._xlib.XConnectionNumber(self._server))

    def follow(self) -> None:
        self._xlib.XSync(self._server, True)  # Xlib itself exits if the server has gone.

    def idleness(self) -> Idleness | None:
        info, root = _ScreenSaverInfo(), c_ulong(self._xlib.XDefaultRootWindow(self._server))
        if self._tells and self._xlib.XScreenSaverQueryInfo(self._server, root, byref(info)):
            return Idleness(info.idle / 1000, info.idle / 1000)
        return None

    def _has(self, extension: bytes) -> bool:
        unwanted = [byref(c_int())] * 3
        return bool(self._xlib.XQueryExtension(self._server, extension, *unwanted))
