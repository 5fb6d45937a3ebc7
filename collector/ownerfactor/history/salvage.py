"""Getting every sound row out of a damaged archive."""

from collections.abc import Iterator

from ownerfactor.errors import DamagedHistory
from ownerfactor.history.archive import Archive
from ownerfactor.history.records import denoised, is_possible
from ownerfactor.levels import UNKNOWN, Levels, Span, total


class SalvagedArchive(Archive):
    """A bad row reads as what the longer row that holds it has left, after its sound rows."""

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
