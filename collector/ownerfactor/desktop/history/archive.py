"""The live RRD file. It is what readers read, and it can always be built again."""

import math
import os
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

from ownerfactor.base.errors import DamagedHistory
from ownerfactor.base.files import make_plain_file, plain_file
from ownerfactor.base.levels import DAY, UNKNOWN, Levels, Span, total
from ownerfactor.desktop.history import librrd
from ownerfactor.desktop.history.directory import STEP, Busy, Schema
from ownerfactor.desktop.history.journal import denoised, is_possible, levels_from

_HEARTBEAT = 1_000_000_000


class Archive:
    """A file whose header has been checked: on a bad one, librrd kills the process."""

    def __init__(self, path: Path, schema: Schema) -> None:
        self.path = path.absolute()
        self.schema = schema
        self._levels = levels_from(schema.columns)
        self._check_counts()
        with self._opened() as name:
            info = librrd.call("info", name)
        self._check_layout(info)
        self.end: int = info["last_update"]
        self.rows_end = self.end // STEP * STEP
        self.open_row = self._open_row(info)

    @classmethod
    def build(cls, path: Path, schema: Schema, spans: Iterable[Span]) -> bool:
        """Write contiguous spans to a new file. False, and no file, if nothing is known."""
        spans = iter(spans)
        first = next((span for span in spans if span.levels != UNKNOWN), None)
        if first is None:
            return False
        # Starting on a row boundary of every archive leaves no row partly outside the file.
        start = (first.start - 1) // DAY * DAY
        try:
            with librrd.name_in(path.parent, path.name) as name:
                options = f"--start={librrd.time(start)}", f"--step={STEP}"
                librrd.call("create", name, *options, *schema.definitions)
        except librrd.Failure as error:
            raise OSError(f"cannot create {path}: {str(error) or 'the disk is full'}") from None
        archive = cls(path, schema)
        archive.update(chain([Span(start, first.start, UNKNOWN), first], spans))
        with open(path, "rb", opener=make_plain_file) as file:
            os.fchmod(file.fileno(), 0o640)
            os.fsync(file.fileno())
            # While it stays cached from its creation, each update writes out about a megabyte.
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        return True

    def update(self, spans: Iterable[Span]) -> None:
        """Add contiguous spans. This object then describes the file as it was before."""
        readings = (
            f"{end}:{':'.join(map(repr, span.levels))}"
            for span in spans
            for end in (*range(span.start + _HEARTBEAT, span.end, _HEARTBEAT), span.end)
        )
        with open(self.path, "r+b", opener=plain_file) as file:
            # Updating a sparse copy on a full disk is a SIGBUS. This makes it an OSError.
            status = os.fstat(file.fileno())
            if status.st_blocks * 512 < status.st_size:
                os.posix_fallocate(file.fileno(), 0, status.st_size)
        while batch := list(islice(readings, 200)):
            with self._opened() as name:
                librrd.call("update", name, *batch)

    def fetch(self, start: int, end: int, step: int) -> Iterator[Span]:
        """The finished rows of one archive. `start` and `end` are on its row boundaries."""
        for time, levels in self._rows(start, end, step):
            if levels and not is_possible(levels):
                raise self._damaged("it holds impossible values")
            yield Span(time, time + step, levels or UNKNOWN)

    def _rows(self, start: int, end: int, step: int) -> Iterator[tuple[int, Levels | None]]:
        """Unchecked rows, each with its start. A row is None where nothing was ever written."""
        window = f"-s{librrd.time(start)}", f"-e{librrd.time(end - 1)}"
        with self._opened() as name:
            (first, _, found), _, rows = librrd.call("fetch", name, "AVERAGE", f"-r{step}", *window)
        if (first, found) != (start, step):
            raise self._damaged(f"its {step} s rows are missing")
        for time, row in zip(range(start, end, step), rows, strict=False):
            yield time, None if None in row else self._levels(row)

    def _open_row(self, info: dict[str, float]) -> list[Span]:
        """The seconds after the last finished row, which only the header knows."""
        self._check_rows_in_progress(info)
        if not (seconds := self.end - self.rows_end):
            return []
        sums = (info[f"ds[{column}].value"] for column in self.schema.columns)
        levels = self._levels(math.nan if value is None else value / seconds for value in sums)
        if not is_possible(levels):
            raise self._damaged("its last sample is impossible")
        return [Span(self.rows_end, self.end, levels)]

    def _check_counts(self) -> None:
        """Check the header's counts ourselves: even `info` reads as far as they say."""
        head = struct.Struct("4s5sdLLL")
        try:
            with open(self.path, "rb", opener=plain_file) as file:
                found = file.read(head.size)
        except FileNotFoundError:
            raise self._damaged("it is missing") from None
        if len(found) < head.size or not found.startswith(b"RRD\0"):
            raise self._damaged("it is not an RRD file")
        counts = len(self.schema.columns), len(self.schema.rows_by_step), STEP
        if head.unpack(found)[2:] != (8.642135e130, *counts):
            raise self._damaged("it has another layout, or comes from another architecture")

    def _check_layout(self, info: dict[str, float]) -> None:
        expected: dict[str, object] = {}
        for index, column in enumerate(self.schema.columns):
            expected[f"ds[{column}].index"] = index
            expected[f"ds[{column}].type"] = "GAUGE"
            expected[f"ds[{column}].minimal_heartbeat"] = _HEARTBEAT
        for index, (step, rows) in enumerate(self.schema.rows_by_step.items()):
            expected[f"rra[{index}].cf"] = "AVERAGE"
            expected[f"rra[{index}].pdp_per_row"] = step // STEP
            expected[f"rra[{index}].rows"] = rows
            if not 0 <= info.get(f"rra[{index}].cur_row", -1) < rows:
                raise self._damaged("its header is garbled")
        if not expected.items() <= info.items() or not 5e8 < info["last_update"] < 1e11:
            raise self._damaged("its header is garbled")

    def _check_rows_in_progress(self, info: dict[str, float]) -> None:
        """The four shares of each coarser row add up to the minutes that have gone into it."""
        for index, step in enumerate(self.schema.rows_by_step):
            minutes = self.end % step // STEP
            shares = (info[f"rra[{index}].cdp_prep[{column}].value"] or 0 for column in range(4))
            if minutes and not abs(sum(shares) - minutes) < 1e-3:
                raise self._damaged("its rows in progress are impossible")

    @contextmanager
    def _opened(self) -> Iterator[str]:
        try:
            with open(self.path, "rb", buffering=0, opener=plain_file) as file:
                yield librrd.name_of(file.fileno())
        except librrd.Failure as error:
            if "could not lock" in str(error):
                raise Busy(f"another program has locked {self.path}") from None
            raise self._damaged(str(error)) from None

    def _damaged(self, why: str) -> DamagedHistory:
        return DamagedHistory(f"{self.path} is damaged: {why}")


class SalvagedArchive(Archive):
    """A damaged archive. A bad row is worked out from the longer row that holds it."""

    def fetch(self, start: int, end: int, step: int) -> Iterator[Span]:
        rows = list(self._rows(start, end, step))
        bad = [time for time, levels in rows if not levels or not is_possible(levels)]
        mended = dict.fromkeys(bad, UNKNOWN)
        for holder in self._holders(bad, step):
            inside = [time for time in range(holder.start, holder.end, step) if time in mended]
            if inside and holder.levels != UNKNOWN:
                mended |= dict.fromkeys(inside, self._remainder(holder, step))
        for time, levels in rows:
            yield Span(time, time + step, mended.get(time) or levels or UNKNOWN)

    def _holders(self, times: list[int], step: int) -> Iterator[Span]:
        """The finished rows of the next longer kind, from the first of the times to the last."""
        if times and (longer := min((s for s in self.schema.rows_by_step if s > step), default=0)):
            start, end = times[0], min(times[-1] + longer, self.rows_end)
            if start // longer < end // longer:
                yield from self.fetch(start // longer * longer, end // longer * longer, longer)

    def _remainder(self, holder: Span, step: int) -> Levels:
        rows = self._rows(holder.start, holder.end, step)
        sound = [Span(time, time + step, row) for time, row in rows if row and is_possible(row)]
        lost = holder.seconds - step * len(sound)
        whole, known = total([holder], per=lost), total(sound, per=lost)
        left = Levels._make(a - b for a, b in zip(whole, known, strict=True))
        # A row at the edge of the damage can look sound, and yet have lost its measurements.
        return next((denoised(r) for r in (left, Levels(*left[:4])) if is_possible(r)), UNKNOWN)

    def _open_row(self, info: dict[str, float]) -> list[Span]:
        try:
            return super()._open_row(info)
        except DamagedHistory:
            return []
