"""Setting aside samples that a wrong clock dated ahead, and taking them back if it was right.

When the clock lies behind the history, either of them may be wrong. The history gives way only if
its latest samples follow a gap that explains the difference, and only after the new clock has
held for a while.
"""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ownerfactor.base.levels import DAY, HOUR, UNKNOWN, Span
from ownerfactor.base.timeline import clipped, patched, unknown
from ownerfactor.base.words import duration
from ownerfactor.desktop.history import aside
from ownerfactor.desktop.history.ageing import SHORTEST_GAP, Extent
from ownerfactor.desktop.history.directory import MOVED, read_note, write_note
from ownerfactor.desktop.history.merge import changes
from ownerfactor.desktop.history.recovery import Recoverable, rewrite

log = logging.getLogger("ownerfactor")

_A_WORKING_DAY = 12 * HOUR
_LONGER_THAN_A_HOLIDAY = 30 * DAY


class FalseFuture(NamedTuple):
    """The end of a history, which the clock says has not come yet."""

    now: int  # by that clock
    start: int  # of the part to set aside, which lies in the gap
    gap_end: int
    end: int  # of the history
    patience: int  # for how long the clock must hold before the part is set aside
    final_after: int  # and for how long after that, before it stays aside for good


def false_future(found: Extent, now: int, stepped: bool) -> FalseFuture | None:
    """None unless long gaps that reach into the future explain why the history ends later."""
    ahead = found.end - now
    slack = min(DAY, ahead // 2)
    gaps = [gap for gap in found.possible_jumps if gap.end > now and gap.seconds > slack]
    if sum(gap.seconds for gap in gaps) <= ahead - slack:
        return None
    first = gaps[0]
    recorded = found.end - first.start - sum(gap.seconds for gap in gaps)
    # A step that takes back a jump is nearly sure. A clock that boots wrong may stay so all day.
    sure = stepped and first.start > 0
    return FalseFuture(
        now,
        # The machine ran while it took those samples, so that much of the gap was not time off.
        start=max(first.start, now - recorded),
        gap_end=first.end,
        end=found.end,
        patience=min(HOUR, (found.end - gaps[-1].end - SHORTEST_GAP) // 10),
        final_after=recorded - HOUR if sure else max(_A_WORKING_DAY, recorded),
    )


def give_way(state_dir: Path, future: FalseFuture) -> None:
    """Set it aside, with a note by which that can be undone."""
    ahead, kept = duration(future.end - future.now), state_dir / aside.FUTURE
    log.warning("the history ended %s ahead of the clock: that part is now in %s", ahead, kept)
    write_note(state_dir / MOVED, future._asdict())
    set_aside_from(state_dir, future.start, future.now)


def set_aside_from(state_dir: Path, start: int, now: int) -> None:
    """Take out all that follows `start`. The time from there to `now` becomes unknown."""
    recovered = Recoverable(state_dir)
    aside.set_aside(state_dir / aside.FUTURE, clipped(recovered, start, Extent(recovered).end))
    rewrite(state_dir, lambda spans: patched(clipped(spans, 0, start), 0, max(start, now), unknown))


def true_after_all(state_dir: Path, end: int, now: int, stepped: bool) -> FalseFuture | None:
    """What was last set aside, if the clock has soon returned to its dates."""
    if not isinstance(noted := read_note(state_dir / MOVED), dict):
        return None
    future = FalseFuture(**noted)
    soon = 0 <= end - future.now <= future.final_after
    # Unless the clock was seen to step, a night with the machine off would look like a return.
    returned = end < future.end <= now and (stepped or future.end - future.now > DAY)
    return future if soon and returned else None


def take_back(state_dir: Path, future: FalseFuture, stepped: bool) -> None:
    """Undo `give_way`. The samples taken since stay only if their dates may be true."""
    behind = future.end - future.now
    log.warning("the clock had been %s behind: restoring the history", duration(behind))
    may_be_true = not stepped and behind <= _LONGER_THAN_A_HOLIDAY
    taken_out = clipped(aside.read_aside(state_dir / aside.FUTURE), future.start, future.end)

    def restored(spans: Iterable[Span]) -> Iterator[Span]:
        history = list(spans)
        since = clipped(history, future.start, future.gap_end) if may_be_true else []
        known_since = [span for span in since if span.levels != UNKNOWN]
        before = [*clipped(history, 0, future.start), *taken_out]
        return (span for _, span in changes(before, known_since, replace=True))

    rewrite(state_dir, restored)
    (state_dir / MOVED).unlink()
