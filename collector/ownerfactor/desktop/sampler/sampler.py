"""One sample, from the sources to the disk. No failure on the way stops the next."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.levels import DOZING, OFF, UNKNOWN
from ownerfactor.base.programs import in_a_child
from ownerfactor.base.settings import STATE_DIR
from ownerfactor.desktop.ad.disclosure import Disclosure, write_disclosure
from ownerfactor.desktop.history.directory import ERASED, matching
from ownerfactor.desktop.history.recorder import Recorder
from ownerfactor.desktop.history.store import erase_history
from ownerfactor.desktop.machine import Machine
from ownerfactor.desktop.owner.choices import (
    CHOICES_DIR,
    CHOICES_FILE,
    PAUSED,
    Choices,
    list_state_dirs,
    read_choices,
    state_dirs,
    write_choices,
)
from ownerfactor.desktop.owner.owners import ScreenWatch
from ownerfactor.desktop.sampler.backlog import Backlog
from ownerfactor.desktop.sampler.config import Config
from ownerfactor.desktop.sampler.faults import FaultLog
from ownerfactor.desktop.sampler.live import LiveAd
from ownerfactor.desktop.sampler.observer import Observation, Observer
from ownerfactor.desktop.sampler_state import SamplerState, read_sampler_state, write_sampler_state
from ownerfactor.desktop.sources import SOURCES

log = logging.getLogger("ownerfactor")

_SAMPLES_BETWEEN_TOUCHES = 5


class Sampler:
    def __init__(self, machine: Machine, config: Config) -> None:
        self.config = config
        self.machine = machine
        self.samples = 0
        self.state_dir = Path(config.state_dir).absolute()
        self._choices_dir = machine.root / CHOICES_DIR.relative_to("/")
        self._live_ad = LiveAd(self.state_dir)
        self._recorder = Recorder(self.state_dir, machine.root)
        self._fault_log = FaultLog(lambda: machine.now().uptime)
        self._storage_faults: dict[str, str] = {}
        last = read_sampler_state(self.state_dir)
        self._backlog = Backlog(machine.now(), DOZING if last and last.dozes else OFF)
        if last and not last.signals:  # The last sampler ended in a pause.
            self._skip()
        self._observer = self._open_observer()
        self._screen = ScreenWatch(machine)
        with self._storing("disclosure"):
            write_disclosure(self.state_dir, self._disclosure(self.choices()))
        with suppress(OSError):  # Setup has not made the folder, or it is another user's.
            self._register()

    def now(self) -> int:
        return int(self.machine.now().wall)

    def choices(self) -> Choices:
        return read_choices(self._choices_dir)

    def choose(self, choices: Choices) -> None:
        """Save the owner's choices, and pass on their effect to the startd."""
        was_stopped = self.choices().stopped(self.now())
        write_choices(self._choices_dir, choices)
        if was_stopped or choices.stopped(self.now()):
            self._skip()
            self._store(self._blank(), choices)
        self._publish(choices)

    def erase(self) -> None:
        """Erase the history, the samples that still wait for the disk, and the pool's copy."""
        choices, blank = self.choices().erasing(self.now()), self._blank()
        failures = []
        try:
            write_choices(self._choices_dir, choices)  # first, so that no import slips in after
        except OSError as error:  # Nothing may stand in the way of an erase.
            failures.append(f"an import could put it back ({error})")
        in_a_child(partial(erase_history, self.state_dir))
        self._backlog.forget()
        self._skip()
        self._save_state(blank)
        self._live_ad.hide_history(self.now(), self.config)
        self._publish(choices)
        for other in self._other_state_dirs():
            try:
                in_a_child(partial(erase_history, other))
            except OwnerFactorError as error:
                failures.append(f"an older one stays in {other} ({error})")
        if failures:
            raise OwnerFactorError(
                f"the history is erased, but {' and '.join(failures)}. Ask an administrator to run "
                "`ownerfactor setup execute`, and then erase again"
            )

    def reconfigure(self, config: Config) -> None:
        if config != self.config:
            self.config = config
            self._observer.close()
            self._observer = self._open_observer()

    def sample(self) -> None:
        """Observe the machine, publish the live values, and store the sample.

        While the owner has stopped the recording, only the storing is left out: the machine's
        policy needs the live values, and other users must notice no difference.
        """
        self.samples += 1
        choices, seen, now = self.choices(), self._observer.observe(), self.machine.now()
        for source in SOURCES:
            self._report(source.name, seen.faults.get(source.name))
        self._live_ad.see(seen, int(now.wall), self.config)
        if "history" not in self._storage_faults:
            self._live_ad.sample_time = int(now.wall)
        # First, so that the file system commits this together with the journal.
        self._publish(choices)
        if choices.stopped(int(now.wall)):
            self._skip()
            seen = Observation(UNKNOWN, {}, seen.faults, seen.notes)
        else:
            self._backlog.add(seen, now, self.config.interval)
        self._store(seen, choices)
        with suppress(OSError):
            self._keep_house(choices)

    @property
    def is_guarding_memory(self) -> bool:
        """Whether a job is sitting out a visit, so that `guard_memory` is due every second."""
        return self._live_ad.stays.is_guarding_memory

    def guard_memory(self) -> None:
        if self._live_ad.stays.notices_shortage():
            self._publish(self.choices())

    def close(self) -> bool:
        """Save the samples that are waiting. False if some could not be."""
        self._observer.close()
        self._record(self.choices(), closing=True)
        if lost := sum(span.seconds for span in self._backlog.waiting):
            log.error("the last %d s could not be saved: %s", lost, self._storage_faults["history"])
        return not lost

    def _register(self) -> None:
        """Make the owner's choices apply to this directory, and their file exist from the start."""
        if self._choices_dir.stat().st_uid == os.geteuid():
            listed = state_dirs(self._choices_dir)
            if self.state_dir.resolve() not in listed:
                list_state_dirs([*listed, self.state_dir], self._choices_dir)
            if not (self._choices_dir / CHOICES_FILE).exists():
                write_choices(self._choices_dir, Choices())

    def _other_state_dirs(self) -> list[Path]:
        """Earlier directories that still hold history. Release 0.2.0 did not list the usual one."""
        usual = Path(f"{self.machine.root}{STATE_DIR.default}").resolve()
        others = {*state_dirs(self._choices_dir), usual} - {self.state_dir.resolve()}
        return sorted(other for other in others if matching(other, ERASED))

    def _keep_house(self, choices: Choices) -> None:
        if self.samples % _SAMPLES_BETWEEN_TOUCHES == 1:
            # Anyone can see when the directory last changed, and a stop would show there.
            os.utime(self.state_dir)
        if (tidy := choices.tidied(self.now())) != choices:
            write_choices(self._choices_dir, tidy)
        self._screen.look(self._observer.shared.sessions)

    def _store(self, seen: Observation, choices: Choices) -> None:
        self._record(choices, closing=False)  # With no new sample, the old history still ages.
        self._save_state(seen)

    def _blank(self) -> Observation:
        return Observation(UNKNOWN, {}, {}, self._notes())

    def _skip(self) -> None:
        self._backlog.skip(self.machine.now())

    def _publish(self, choices: Choices) -> None:
        disclosure = self._disclosure(choices)
        with self._storing("disclosure"):
            write_disclosure(self.state_dir, disclosure)
        with self._storing("live values"):
            self._live_ad.publish(self.now(), self.config, disclosure, choices.free_until)

    def _disclosure(self, choices: Choices) -> Disclosure:
        stopped, private = choices.stopped(self.now()), self.config.private
        resumes = choices.paused_until if stopped == PAUSED else 0
        return Disclosure(stopped, resumes, private, self.config.for_policies if private else ())

    def _save_state(self, seen: Observation) -> None:
        with self._storing("sampler state"):
            faults = seen.faults | self._storage_faults
            dozes = seen.while_off == DOZING
            state = SamplerState(self.config.interval, seen.signals, faults, seen.notes, dozes)
            write_sampler_state(self.state_dir, state)

    def _notes(self) -> dict[str, str]:
        last = read_sampler_state(self.state_dir)
        return last.notes if last else {}

    def _open_observer(self) -> Observer:
        return Observer(self.machine, self.config.knobs, self._notes())

    def _record(self, choices: Choices, closing: bool) -> None:
        recorder, now = self._recorder, self.now()
        recorder.keep = self.config.keep
        # A choice dated ahead was made by a wrong clock, and must not swallow every sample.
        recorder.erased_until = choices.erased_until if choices.erased_until <= now else 0
        recorder.stops = [stop for stop in choices.stops if stop[1] <= now]
        with self._storing("history"), self._recorder.turn():
            self._backlog.write(self._recorder, self.machine.now())
            with self._storing("archive"):
                self._recorder.maintain(closing)

    @contextmanager
    def _storing(self, part: str) -> Iterator[None]:
        """Note and log a failure to write that part, in place of raising it."""
        try:
            yield
        except (OwnerFactorError, OSError) as error:
            self._storage_faults[part] = str(error)
        else:
            self._storage_faults.pop(part, None)
        self._report(part, self._storage_faults.get(part))

    def _report(self, part: str, fault: str | None) -> None:
        if fault:
            self._fault_log.failed(part, fault)
        else:
            self._fault_log.worked(part)
