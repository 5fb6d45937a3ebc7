"""When a startd ran, and what its policy saw of the owner, from the events in its log."""

from ownerfactor.condor.slot_levels import PASSING_SECONDS
from ownerfactor.history.timeline import clipped
from ownerfactor.importers.spans import Stretch, known, layer, stacked
from ownerfactor.importers.startd_slots import Slots
from ownerfactor.intervals.times import iso
from ownerfactor.levels import DAY, DOZING, FREE, MINUTE, OFF, OWNER, UNKNOWN, Span

# After a longer sleep, condor_master sees the clock jump and restarts the startd at once.
_MAX_TIME_SKIP = 20 * MINUTE
_AT_ONCE = 30
# A longer silence is more likely a clock being set, or a missing file, than a quiet startd.
_LONGEST_SILENCE = 14 * DAY
_SOON = 2 * MINUTE
_NO_POLICY = (
    "the StartLog never shows the owner, as happens with no owner policy, so it gives no free time"
)
_SUSPEND_ALONE = (
    "the StartLog shows the owner only by suspending jobs, so time with no job running is unknown"
)
_OTHER_POLICY = (
    "the StartLog gives free time only from {} to {}: "
    "outside that the configuration was another, under which the log never shows the owner"
)


class Startd:
    def __init__(self, now: int) -> None:
        self.now = now  # It never goes back.
        self.slots = Slots()
        self.slots.begin(now, from_birth=False)
        self.warnings: list[str] = []
        self._running = True
        self._off: list[Stretch] = []
        self._dozing: list[Stretch] = []
        self._doubted: list[Stretch] = []
        self._arrivals: list[int] = []
        self._suspensions: list[int] = []
        self._configured: list[int] = [now]  # when the policy may have changed
        self._knobs = 0
        self._silence: Stretch = (0, 0)  # the last long one
        self._woken: Stretch | None = None  # a silence that ended in a restart
        self._hibernated = 0
        self._set_back_to: int | None = None

    def advance(self, now: int) -> None:
        """To the time of the next line."""
        if now < self.now - MINUTE and self._set_back_to is None:
            self.warnings.append(
                f"the StartLog goes back from {iso(self.now)} to {iso(now)}; "
                "what it says until it has caught up is left out"
            )
            # Either clock may be the wrong one, but a clock that is days behind was not yet set.
            self._set_back_to = now if self.now - now <= DAY else self.now
        if now <= self.now:
            return
        if self._set_back_to is not None:
            self._doubted.append((self._set_back_to, now))
            self._set_back_to = None
        if now - self.now > MINUTE and self.now - self._hibernated <= _SOON:
            self._dozing.append((self.now, now))
            self._hibernated = 0
        if now - self.now > _LONGEST_SILENCE and self._running:
            self._doubted.append((self.now, now))
        if now - self.now > _MAX_TIME_SKIP:
            self._silence = self.now, now
        self.now = now

    def touch(self, now: int) -> None:
        """A running startd touches its log every minute, so the log's date is a sign of life."""
        if self._running:
            self.advance(max(self.now, now))

    def start(self, now: int) -> None:
        """With no `exit` before it, the last startd was killed, and the time since is unknown."""
        if not self._running:
            self._off.append((self.now, now))
            if self._woken and now - self.now <= _AT_ONCE:
                self._doubted.append(self._woken)
        self._begin(now, from_birth=True)

    def lose_track(self, until: int) -> None:
        self._begin(until, from_birth=False)

    def exit(self) -> None:
        self.slots.record(self.now)
        self.slots.begin(self.now, from_birth=False)
        self._running = False

    def terminate(self) -> None:
        self._woken = self._silence if self.now - self._silence[1] <= _SOON else None

    def hibernate(self) -> None:
        self._hibernated = self.now

    def see_owner(self) -> None:
        self._arrivals.append(self.now)

    def see_suspension(self) -> None:
        self._suspensions.append(self.now)

    def reconfigure(self) -> None:
        self._configured.append(self.now)

    def count_knobs(self, knobs: int) -> None:
        """A startd that starts with as many knobs as the last is taken to have its policy."""
        if knobs != self._knobs:
            self.reconfigure()
        self._knobs = knobs

    def finish(self) -> tuple[list[Span], list[Span]]:
        """Presence, and slot states."""
        self.slots.record(self.now)
        dozing, doubted = layer(self._dozing, DOZING), layer(self._doubted, UNKNOWN)
        presence = stacked(dozing, doubted, layer(self._off, OFF), *self._owner_and_free())
        unseen = layer(self._dozing + self._doubted, UNKNOWN)
        return known(presence), known(stacked(unseen, self.slots.spans))

    def _owner_and_free(self) -> list[list[Span]]:
        owned = layer(self.slots.owned, OWNER)
        yielding = layer(self.slots.yielding, OWNER)
        signs = self._arrivals + [span.start for span in owned if span.seconds >= MINUTE]
        watched, suspends = self._same_policy(signs), self._same_policy(self._suspensions)
        if not signs:
            self.warnings.append(_SUSPEND_ALONE if self._suspensions else _NO_POLICY)
        elif watched[0] - self._configured[0] + self.now - watched[1] > MINUTE:
            self.warnings.append(_OTHER_POLICY.format(*map(iso, watched)))
        visits = stacked(list(clipped(owned, *watched)), yielding)
        return [
            [visit for visit in visits if visit.seconds >= PASSING_SECONDS],
            list(clipped(layer(self.slots.seen, FREE), *watched)),
            list(clipped(layer(self.slots.working, FREE), *suspends)),
        ]

    def _same_policy(self, signs: list[int]) -> Stretch:
        """From the last change of configuration before these times to the first after them."""
        if not signs:
            return 0, 0
        first, last = min(signs), max(signs)
        return (
            max(time for time in self._configured if time <= first),
            min((time for time in self._configured if time > last), default=self.now),
        )

    def _begin(self, now: int, from_birth: bool) -> None:
        self.slots.record(self.now)
        self.advance(now)
        self.slots.begin(self.now, from_birth)
        self._running, self._woken = True, None
