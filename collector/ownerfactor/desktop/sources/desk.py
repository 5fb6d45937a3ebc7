"""The keyboard and the mouse of each open desktop, as its helper sees them, or else logind."""

import math
from collections import Counter
from contextlib import suppress
from enum import Enum, auto

from ownerfactor.base.errors import Blind
from ownerfactor.desktop import sampler_state
from ownerfactor.desktop.sampler_state import Signal
from ownerfactor.desktop.session.protocol import LONGEST_WITHOUT_INPUT, SOCKET_DIR
from ownerfactor.desktop.sources.helpers import Helpers
from ownerfactor.desktop.sources.logind import hints_of
from ownerfactor.desktop.sources.screens import Screen, open_screens
from ownerfactor.desktop.sources.source import INPUT_SECONDS, Reading, Source
from ownerfactor.desktop.sources.startd_input import startd_idle_time

# A login is input, but one whose helper has not started after this long is a fault to report.
_LOGIN_SECONDS = 60
# At a logout, the helper ends a little before its session does. That is not held against it.
_LOGOUT_SECONDS = 30


class _Desk(Enum):
    IN_USE = auto()
    IDLE = auto()
    LOCKED = auto()  # which does not show that we could see it unlocked
    USED_LATELY = auto()  # It gives no answer, but its login or its last answer is recent enough.
    UNSEEN = auto()


class DeskSource(Source):
    name = sampler_state.SOURCE
    advice = (
        "run `sudo ownerfactor setup execute`, and have the desktop's user log in again; X11 "
        "needs libXss (libxss1), and a desktop that ignores /etc/xdg/autostart must start "
        "ownerfactor-session itself; if nobody sits here, set OWNERFACTOR_SIGNALS = load state busy"
    )
    settings = (INPUT_SECONDS,)
    signal = "input"
    essential = True

    def open(self) -> None:
        self._within = INPUT_SECONDS.read(self.shared.knobs)
        self._excused_until: dict[int, float] = {}  # by user
        self._last_input: dict[int, float] = {}  # by user, in seconds awake
        folder = self.shared.machine.root / SOCKET_DIR.lstrip("/")
        self._helpers = Helpers(folder, self._within, lambda: self.shared.condor_pids)
        self._helpers.idle_times(())  # so that they can connect before the first sample

    def close(self) -> None:
        self._helpers.close()

    def read(self) -> Reading:
        screens = open_screens(self.shared.machine, self.shared.sessions)
        owed = Counter(screen.uid for screen in screens)
        try:
            answers, why = self._helpers.idle_times(owed), "no helper in it answers"
        except Blind as deafness:
            answers, why = {}, str(deafness)
        now = self.shared.machine.now().awake
        self._last_input |= {uid: now - min(idle) for uid, idle in answers.items() if idle}
        desks = [
            (screen.uid, self._look_at(screen, answers.get(screen.uid, []), owed[screen.uid]))
            for screen in screens
            if screen.in_front
        ]
        self._remember(desks, why)
        found = {desk for _, desk in desks}
        if found & {_Desk.IN_USE, _Desk.USED_LATELY}:
            return Reading(vote=Signal(True, f"a desktop was used in the last {self._within} s"))
        if _Desk.UNSEEN in found:
            raise Blind(why)
        if found or self.shared.sessions is not None or self._startd_sees_input():
            return Reading(vote=Signal(False, f"no input in the last {self._within} s"))
        self.note = self.note or sampler_state.NO_LOGIND
        return Reading(vote=Signal(None, "there is no logind, and no desktop is open"))

    def _look_at(self, screen: Screen, idle_times: list[int], owed: int) -> _Desk:
        """One desktop's state. Helpers do not name their desktop, so all `owed` must answer."""
        if any(idle < self._within for idle in idle_times):
            return _Desk.IN_USE
        if len(idle_times) >= owed:
            return _Desk.IDLE
        now = self.shared.machine.now().awake
        if screen.session:
            with suppress(Blind):
                hints = hints_of(screen.session)
                if hints.locked or hints.idle:
                    return _Desk.LOCKED if hints.locked else _Desk.IDLE
                # Many desktops never set the hint, and GNOME stops if blanking is turned off.
                if hints.changed and now - hints.changed < LONGEST_WITHOUT_INPUT:
                    return _Desk.IN_USE
        is_starting = now - screen.began < min(_LOGIN_SECONDS, self._within)
        if is_starting or now - self._last_input.get(screen.uid, -math.inf) < self._within:
            return _Desk.USED_LATELY
        idle = startd_idle_time(self.shared, fresh=True) if screen.is_x11 else None
        return _Desk.IDLE if idle is not None and idle < now - screen.began else _Desk.UNSEEN

    def _startd_sees_input(self) -> bool:
        if sees := startd_idle_time(self.shared) is not None:
            self.note = (
                sampler_state.SEEN if self.note in ("", sampler_state.NO_LOGIND) else self.note
            )
        return sees

    def _remember(self, desks: list[tuple[int, _Desk]], why: str) -> None:
        """Note whether the desktops could be seen, which still counts after their users log out."""
        now = self.shared.machine.now().awake
        seen = {uid for uid, desk in desks if desk in (_Desk.IN_USE, _Desk.IDLE)}
        earlier, grace = self._excused_until, now + _LOGOUT_SECONDS
        self._excused_until = {
            uid: math.inf if uid in seen else min(earlier.get(uid, 0), grace) for uid, _ in desks
        }
        if any(desk is _Desk.UNSEEN and self._excused_until[uid] < now for uid, desk in desks):
            self.note = why
        elif seen:
            self.note = sampler_state.SEEN
