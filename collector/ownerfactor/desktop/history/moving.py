"""Bringing back samples that a clock dated ahead, in a way that can be undone.

When the clock lies behind the history, either of them may be wrong. The history gives way only if
its latest samples follow a gap that explains the difference, and only after the new clock has
held for a while. If the old clock then turns out to have been right, they go back to their dates.
"""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ownerfactor.base.levels import DAY, HOUR, UNKNOWN, Span
from ownerfactor.base.timeline import clipped
from ownerfactor.base.words import duration
from ownerfactor.desktop.history.ageing import SHORTEST_GAP, Survey
from ownerfactor.desktop.history.directory import MOVED, read_note, write_note
from ownerfactor.desktop.history.merge import changes
from ownerfactor.desktop.history.recovery import rewrite

log = logging.getLogger("ownerfactor")

_A_WORKING_DAY = 12 * HOUR
_LONGER_THAN_A_HOLIDAY = 30 * DAY


class Move(NamedTuple):
    """In the dates from before the move."""

    cuts: list[tuple[int, int]]  # the stretches of time that are taken out, in order
    end: int  # of the history
    whole: bool  # No gap tells of a jump ahead: the clock was so from the first sample on.

    @property
    def distance(self) -> int:
        return sum(end - start for start, end in self.cuts)

    @property
    def seconds(self) -> int:
        """How much history moves."""
        return self.end - self.cuts[0][0] - self.distance

    @property
    def patience(self) -> int:
        """For how long the new clock must have held."""
        return min(HOUR, (self.end - self.cuts[-1][1] - SHORTEST_GAP) // 10)


def move_to_end_by(found: Survey, time: int) -> Move | None:
    """None unless long gaps that reach into the future explain why the history ends later."""
    excess = found.end - time
    slack = min(DAY, excess // 2)
    cuts, whole = [], False
    for gap in sorted(found.possible_jumps, key=lambda gap: -gap.seconds):
        if gap.end > time and gap.seconds > min(slack, excess // 2) > 0:
            length = min(gap.seconds, excess)
            end = gap.end - min(SHORTEST_GAP, gap.seconds - length)  # That is the boot: it stays.
            cuts.append((end - length, end))
            excess, whole = excess - length, whole or not gap.start
    return Move(sorted(cuts), found.end, whole) if cuts and excess < slack else None


def move_back(state_dir: Path, move: Move, stepped: bool) -> None:
    log.warning("the clock had been %s ahead: moving those samples back", duration(move.distance))
    # A step that takes back a jump is nearly sure. A clock that boots wrong may stay so all day.
    sure = stepped and not move.whole
    final_after = move.seconds - HOUR if sure else max(_A_WORKING_DAY, move.seconds)
    write_note(state_dir / MOVED, (*move, final_after))
    rewrite(state_dir, lambda spans: _without(spans, move.cuts))


def mistaken_move(state_dir: Path, end: int, time: int, stepped: bool) -> Move | None:
    """The last move, if the clock has returned to its old dates and the other was short-lived.

    `stepped` tells that it was seen to step. A night's gap could otherwise look the same.
    """
    if not (noted := read_note(state_dir / MOVED)):
        return None
    cuts, old_end, whole, final_after = noted
    move = Move([(start, stop) for start, stop in cuts], old_end, whole)
    recorded_since = end - (move.end - move.distance)
    short_lived = 0 <= recorded_since <= final_after
    returned = end < move.end <= time and (stepped or move.distance > DAY)
    return move if short_lived and returned else None


def undo(state_dir: Path, move: Move, end: int, time: int, stepped: bool) -> None:
    """What was recorded since comes along to end at `time`, unless its dates may be true."""
    log.warning("the clock had been %s behind: restoring the dates", duration(move.distance))
    was_wrong = stepped or move.distance > _LONGER_THAN_A_HOLIDAY
    shift = max(time - end, move.distance) if was_wrong else 0
    moved_end = move.end - move.distance

    def restored(spans: Iterable[Span]) -> Iterator[Span]:
        before = list(spans)
        since = [_shifted(span, shift) for span in clipped(before, moved_end, end)]
        if not was_wrong:
            since = list(clipped(since, 0, move.cuts[-1][1]))
        before = list(clipped(before, 0, moved_end))
        for cut in move.cuts:
            before = _with(before, *cut)
        return (span for _, span in changes(before, since, replace=True))

    rewrite(state_dir, restored)
    (state_dir / MOVED).unlink()


def _without(spans: Iterable[Span], cuts: list[tuple[int, int]]) -> Iterator[Span]:
    def moved(time: int) -> int:
        return time - sum(min(time, end) - start for start, end in cuts if start < time)

    for start, end, levels in spans:
        if moved(start) < moved(end):
            yield Span(moved(start), moved(end), levels)


def _with(spans: list[Span], start: int, end: int) -> list[Span]:
    """With a gap put back in, of the kind that leads up to it."""
    earlier = list(clipped(spans, 0, start))
    levels = earlier[-1].levels if earlier and not earlier[-1].levels.running else UNKNOWN
    later = [_shifted(span, end - start) for span in clipped(spans, start, spans[-1].end)]
    return [*earlier, Span(start, end, levels), *later]


def _shifted(span: Span, seconds: int) -> Span:
    return Span(span.start + seconds, span.end + seconds, span.levels)
