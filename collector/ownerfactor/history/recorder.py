"""The sampler's way into the history: append to the journal, and keep the archive following."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from ownerfactor.errors import DamagedHistory
from ownerfactor.files import sync
from ownerfactor.history.ageing import Survey, cuts_to_end_by, survey, without
from ownerfactor.history.archive import Archive
from ownerfactor.history.child import in_a_child
from ownerfactor.history.directory import Files, readers_kept_out, writing
from ownerfactor.history.journal import Journal
from ownerfactor.history.reader import open_history
from ownerfactor.history.recovery import Remains, is_sealed, rebuild, seal
from ownerfactor.history.timeline import patched, unknown
from ownerfactor.levels import DAY, Span

log = logging.getLogger("ownerfactor")

# An archive update writes four times as much as a journal record, so they are batched.
RECORDS_AN_UPDATE = 5
RECORDS_A_SNAPSHOT = 10_000


class Recorder:
    """Every method but `turn` is called inside a turn."""

    def __init__(self, state_dir: Path) -> None:
        self.last: Span | None = None
        self._state_dir = state_dir
        self._files = Files(state_dir)
        self._journal = Journal(self._files)
        self._as_we_left_them: object = None
        self._archive_is_sound = False
        self._records_behind = 0
        self._survey: Survey | None = None

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Take the writer's lock, and notice whatever happened to the files since the last turn."""
        with writing(self._state_dir, patience=1):
            if self._fingerprint() != self._as_we_left_them:
                self._take_stock()
            try:
                yield
            finally:
                self._as_we_left_them = self._fingerprint()

    def append(self, spans: Sequence[Span]) -> None:
        """Record spans that follow on from `last`. They are safe once this returns."""
        if spans:
            self._journal.append(spans)
            self._records_behind += len(spans)
            self.last, self._survey = spans[-1], None

    def maintain(self, closing: bool = False) -> None:
        """Bring the archive up to date, if that is due, by whatever means it takes."""
        if self._archive_is_sound and (closing or self._records_behind >= RECORDS_AN_UPDATE):
            try:
                self._update_archive()
            except DamagedHistory:
                self._archive_is_sound = False
        if self.last and (not self._archive_is_sound or len(self._journal) >= RECORDS_A_SNAPSHOT):
            # librrd and glibc between them would keep 10 MB, and a little more each time.
            in_a_child(partial(rebuild, self._state_dir))
            self._archive_is_sound, self._records_behind = self._files.archive.exists(), 0
        elif closing and self._archive_is_sound:
            seal(self._files)

    def bring_back_from_the_future(self, now: int) -> bool:
        """Take out the gap that a clock far ahead left, so that the history ends by `now`."""
        self._survey = self._survey or survey(Remains(self._state_dir))
        if not (cuts := cuts_to_end_by(self._survey, now)):
            return False
        days = (self._survey.end - now) / DAY
        log.warning("the clock had been %.0f days ahead: moving those samples back", days)
        # Only the snapshot may hold the future when it is cut, or a crash would bring it back.
        rebuild(self._state_dir)
        try:
            self._files.archive.unlink()
            sync(self._state_dir)
            rebuild(self._state_dir, partial(without, cuts=cuts))
        finally:
            self._take_stock()
        return True

    def _take_stock(self) -> None:
        self._archive_is_sound, self._survey = False, None
        if is_sealed(self._files):
            with suppress(DamagedHistory):  # sealed, but on another architecture
                self.last = open_history(self._files).latest()
                self._archive_is_sound, self._records_behind = True, RECORDS_AN_UPDATE
                return
        self.last = survey(Remains(self._state_dir)).last

    def _update_archive(self) -> None:
        with readers_kept_out(self._state_dir, patience=1):
            archive = Archive(self._files.archive, self._files.schema)
            spans = self._journal.reaching_past(archive.end)
            archive.update(patched(spans, archive.end, None, unknown))
        self._records_behind = 0

    def _fingerprint(self) -> object:
        found = (path.stat() for path in self._files.contents if path.exists())
        return [(status.st_ino, status.st_size, status.st_mtime_ns) for status in found]
