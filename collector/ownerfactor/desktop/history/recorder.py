"""The sampler's way into the history: append to the journal, and keep the archive following."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from ownerfactor.base.errors import DamagedHistory, LibraryMissing, OwnerFactorError
from ownerfactor.base.files import plain_status
from ownerfactor.base.levels import DAY, WEEK, Span
from ownerfactor.base.programs import in_a_child
from ownerfactor.base.timeline import outside, patched, unknown
from ownerfactor.desktop.history import aside, directory, future, identity
from ownerfactor.desktop.history.ageing import SHORTEST_GAP, Extent, kept_for
from ownerfactor.desktop.history.archive import Archive
from ownerfactor.desktop.history.directory import KEPT, Files, readers_kept_out, writing
from ownerfactor.desktop.history.journal import Journal
from ownerfactor.desktop.history.reader import open_history
from ownerfactor.desktop.history.recovery import Recoverable, compact, is_sealed, rebuild, seal
from ownerfactor.desktop.history.store import erase_again, start_anew
from ownerfactor.desktop.owner.choices import Period

log = logging.getLogger("ownerfactor")

# An archive update writes four times as much as a journal record, so they are batched.
RECORDS_AN_UPDATE = 5
RECORDS_A_SNAPSHOT = 10_000


class Recorder:
    """A sampler's writer of the history. Every method but `turn` is called inside a turn."""

    def __init__(self, state_dir: Path, machine_root: Path = Path("/")) -> None:
        self.last: Span | None = None
        self.keep = KEPT  # seconds
        self.erased_until = 0
        self.stops: Sequence[Period] = ()  # the owner's pauses and opt-outs
        self._state_dir = state_dir
        self._identity = identity.identify(machine_root)
        self._files = Files(state_dir)
        self._journal = Journal(self._files)
        self._watched = (
            *self._files.contents,
            state_dir / directory.MACHINE,
            state_dir / directory.KEEP,
        )
        self._as_we_left_them: object = None
        self._noted_keep = KEPT
        self._archive_is_sound = False
        self._records_behind = 0
        self._aged_at = 0  # where the journal starts
        self._journalled = Extent([])
        self._extent: Extent | None = None

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Take the writer's lock, and notice whatever happened to the files since the last turn."""
        with writing(self._state_dir, patience=1):
            if self._fingerprint() != self._as_we_left_them:
                self._make_it_ours()
                self._take_stock()
                if self.last and self.erased_until:
                    self._apart(partial(erase_again, self._state_dir, self.erased_until))
            try:
                yield
            finally:
                self._as_we_left_them = self._fingerprint()

    def follow_the_clock(self, time: int, held_for: int, stepped: bool) -> None:
        """Make way for samples that begin at `time`, or raise if they have to wait.

        `stepped` tells that the clock was seen to step since the last append.
        """
        if not self.last:
            return
        end = self.last.end
        if time - end > SHORTEST_GAP:
            if part := future.true_after_all(self._state_dir, end, time, stepped):
                self._apart(partial(future.take_back, self._state_dir, part, stepped))
        elif end - time > (SHORTEST_GAP if stepped else DAY):
            self._extent = self._extent or Extent(Recoverable(self._state_dir))
            part = future.false_future(self._extent, time, stepped)
            if part and held_for >= part.patience:
                self._apart(partial(future.give_way, self._state_dir, part))
            elif part or end - (time + held_for) > DAY:
                raise OwnerFactorError(
                    "the clock is behind the history, and samples wait for it. If the clock is "
                    "right, run `ownerfactor trim`"
                )

    def append(self, spans: Sequence[Span]) -> None:
        """Record spans that follow on from `last`. They are safe once this returns."""
        if spans:
            # Time off is inferred, and could reach back into what the owner withheld.
            start, end = spans[0].start, spans[-1].end
            allowed = outside(spans, [(0, self.erased_until), *self.stops])
            spans = list(patched(allowed, start, end, unknown))
            self._journal.append(spans)
            self._records_behind += len(spans)
            self.last, self._extent = spans[-1], None
            for span in spans:
                self._note_journalled(span)

    def maintain(self, closing: bool = False) -> None:
        """Bring the archive up to date and age the history, if that is due."""
        if self.keep != self._noted_keep:
            directory.write_note(self._state_dir / directory.KEEP, self.keep)
            self._archive_is_sound, self._noted_keep = False, self.keep
        due = closing or self._records_behind >= RECORDS_AN_UPDATE
        ageing = self._has_begun_a_new(DAY) or (due and len(self._journal) >= RECORDS_A_SNAPSHOT)
        if ageing or due:
            self._update_archive()
        if not self.last:
            return
        # The archive drops its own old rows, but only at its own pace.
        thorough = self._has_begun_a_new(WEEK) or self.keep < KEPT
        if not self._archive_is_sound or (ageing and thorough):
            self._apart(partial(rebuild, self._state_dir))
        elif ageing:
            self._apart(partial(compact, self._state_dir))
        elif closing:
            seal(self._files)

    def age_while_idle(self, now: int) -> None:
        """Age the history while nothing is recorded: by a day a call, as the clock may be wrong."""
        path = self._state_dir / directory.AGED
        aged = max(directory.read_note(path) or 0, self.last.end if self.last else 0) or now - DAY
        if (until := min(now, aged + DAY)) // DAY > aged // DAY:
            self._apart(partial(rebuild, self._state_dir, idle_until=until))
        if until // DAY != aged // DAY:
            directory.write_note(path, until)

    def _apart(self, work: Callable[[], None]) -> None:
        """Do the work in a child. In the sampler, librrd and glibc would keep 10 MB for good."""
        before = self._fingerprint()
        try:
            in_a_child(work)
        finally:
            if self._fingerprint() != before:
                self._take_stock()

    def _make_it_ours(self) -> None:
        if identity.recorded_elsewhere(self._state_dir, self._identity):
            in_a_child(partial(start_anew, self._state_dir))
            kept = self._state_dir / aside.OTHER_MACHINE
            log.warning("another machine recorded this history: starting anew; it is in %s", kept)
        with suppress(OSError):  # A full disk must not keep samples from the journal.
            identity.claim(self._state_dir, self._identity)

    def _take_stock(self) -> None:
        self._archive_is_sound, self._extent, self._aged_at = False, None, 0
        self._noted_keep = kept_for(self._state_dir)
        for span in self._journal:
            self._note_journalled(span)
        if is_sealed(self._files):
            with suppress(DamagedHistory, LibraryMissing):  # sealed on another architecture
                history = open_history(self._files)
                self.last, self._archive_is_sound = history.latest(), True
                self._records_behind = RECORDS_AN_UPDATE if self._aged_at else 0
                return
        self.last = Extent(Recoverable(self._state_dir)).last

    def _note_journalled(self, span: Span) -> None:
        if not self._aged_at:
            self._aged_at, self._journalled = span.start, Extent([], span.start)
        self._journalled.add(span)

    def _has_begun_a_new(self, period: int) -> bool:
        """Whether a new day or week has begun since the last ageing, by a believed clock."""
        return 0 < self._aged_at // period < self._journalled.trusted_time // period

    def _update_archive(self) -> None:
        if not self._archive_is_sound:
            return
        try:
            with readers_kept_out(self._state_dir, patience=1):
                archive = Archive(self._files.archive, self._files.schema)
                spans = self._journal.reaching_past(archive.end)
                archive.update(patched(spans, archive.end, None, unknown))
        except DamagedHistory:
            self._archive_is_sound = False
        self._records_behind = 0

    def _fingerprint(self) -> object:
        found = filter(None, map(plain_status, self._watched))
        return [(status.st_ino, status.st_size, status.st_mtime_ns) for status in found]
