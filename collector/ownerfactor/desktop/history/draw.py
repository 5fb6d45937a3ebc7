"""Running rrdgraph.

It draws from a scratch RRD with a row for each pixel. The live archive would lack the latest
samples, and rrdgraph's lock on it would hold up the sampler.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.levels import MINUTE, Levels, Span
from ownerfactor.base.timeline import clipped, patched, unknown
from ownerfactor.desktop.history import librrd
from ownerfactor.desktop.history.directory import Files
from ownerfactor.desktop.history.journal import Journal
from ownerfactor.desktop.history.reader import History


class Extract(NamedTuple):
    """Contiguous spans, to be drawn in rows of `step` seconds."""

    spans: list[Span]
    step: int


def extract(history: History, start: int, end: int, step: int) -> Extract:
    start, end = start // step * step, -(-end // step) * step
    if step < MINUTE:
        recorded = patched(samples(history, start), start, end, history.spans)
        return Extract(list(clipped(patched(recorded, start, end, unknown), start, end)), step)
    rows = zip(range(start, end, step), history.rows(start, end, step), strict=True)
    return Extract([Span(time, time + step, levels) for time, levels in rows], step)


def samples(history: History, start: int) -> list[Span]:
    """The samples since `start` that the journal still has one by one."""
    journal = Journal(Files(history.path.parent))
    return list(clipped(journal.reaching_past(start), start, history.end))


def draw(data: Extract, arguments_for: Callable[[Path], Sequence[str]]) -> bytes:
    """The picture that rrdgraph makes of the arguments for an RRD that holds `data`."""
    start, end = data.spans[0].start, data.spans[-1].end
    with TemporaryDirectory() as folder, librrd.name_in(Path(folder), "scratch.rrd") as name:
        try:
            librrd.call(
                "create",
                name,
                f"--start={librrd.time(start)}",
                f"--step={data.step}",
                *(f"DS:{column}:GAUGE:{end - start}:U:U" for column in Levels._fields),
                f"RRA:AVERAGE:0.5:1:{(end - start) // data.step + 2}",
            )
            librrd.call(
                "update",
                name,
                *(f"{span.end}:{':'.join(map(repr, span.levels))}" for span in data.spans),
            )
            # Given a file's name, rrdgraph reports success even if it could not write the file.
            image: bytes = librrd.call("graphv", "-", *arguments_for(Path(name)))["image"]
        except librrd.Failure as error:
            raise OwnerFactorError(f"cannot draw: {str(error) or f'{folder} is full'}") from None
    return image
