"""One sample, from the sources to the disk. No failure on the way stops the next."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from ownerfactor.attributes.disclosure import Disclosure, write_disclosure
from ownerfactor.choices import CHOICES_DIR, PAUSED, Choices, read_choices, write_choices
from ownerfactor.errors import OwnerFactorError
from ownerfactor.faults import FaultLog
from ownerfactor.history.child import in_a_child
from ownerfactor.history.recorder import Recorder
from ownerfactor.history.sampler_state import (
    SamplerState,
    read_sampler_state,
    write_sampler_state,
)
from ownerfactor.history.store import erase_history
from ownerfactor.levels import DOZING, OFF, UNKNOWN
from ownerfactor.machine import Machine
from ownerfactor.sampler.backlog import Backlog
from ownerfactor.sampler.config import Config
from ownerfactor.sampler.live import LiveAd
from ownerfactor.sampler.observer import Observation, Observer
from ownerfactor.sources import SOURCES

log = logging.getLogger("ownerfactor")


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
        self._observer = None if self.choices().stopped(self.now()) else self._open_observer()
        with self._storing("disclosure"):
            write_disclosure(self.state_dir, self._disclosure(self.choices()))

    def now(self) -> int:
        return int(self.machine.now().wall)

    def choices(self) -> Choices:
        return read_choices(self._choices_dir)

    def choose(self, choices: Choices) -> None:
        """They are safe on the disk, and on their way to the pool, once this returns."""
        write_choices(self._choices_dir, choices)
        self._follow(choices)
        self._publish(choices)

    def erase(self) -> None:
        """The samples that still wait for the disk go too, and so does the pool's copy."""
        notes = self._notes()
        in_a_child(partial(erase_history, self.state_dir))
        self._backlog.forget()
        self._skip()
        self._save_state(Observation(UNKNOWN, {}, {}, notes))
        self._live_ad.hide_history(self.now(), self.config)
        self._publish(self.choices())

    def reconfigure(self, config: Config) -> None:
        if config != self.config:
            self.config = config
            if self._observer:
                self._observer.close()
                self._observer = self._open_observer()

    def sample(self) -> None:
        self.samples += 1
        choices = self.choices()
        if self._observer and not choices.stopped(self.now()):
            self._take(self._observer.observe(), choices)
        else:
            self._follow(choices)
            self._publish(choices)
        if (tidy := choices.tidied(self.now())) != choices:
            with suppress(OSError):
                write_choices(self._choices_dir, tidy)

    def close(self) -> bool:
        """False if samples could not be saved."""
        if self._observer:
            self._observer.close()
        self._record(closing=True)
        if lost := sum(span.seconds for span in self._backlog.waiting):
            log.error("the last %d s could not be saved: %s", lost, self._storage_faults["history"])
        return not lost

    def _take(self, seen: Observation, choices: Choices) -> None:
        now = self.machine.now()
        self._backlog.add(seen, now, self.config.interval)
        for source in SOURCES:
            self._report(source.name, seen.faults.get(source.name))
        self._live_ad.see(seen, int(now.wall), self.config)
        if "history" not in self._storage_faults:
            self._live_ad.sample_time = int(now.wall)
        # First, so that the file system commits this together with the journal.
        self._publish(choices)
        self._record(closing=False)
        self._save_state(seen)

    def _follow(self, choices: Choices) -> None:
        """While the owner has stopped the recording, no source is even open."""
        if not choices.stopped(self.now()):
            if not self._observer:
                self._skip()
                self._observer = self._open_observer()
            return
        if self._observer:
            self._observer.close()
            self._observer = None
        self._skip()
        self._record(closing=False)  # The old history goes on ageing.
        self._save_state(Observation(UNKNOWN, {}, {}, self._notes()))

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

    def _record(self, closing: bool) -> None:
        self._recorder.keep = self.config.keep
        with self._storing("history"), self._recorder.turn():
            self._backlog.write(self._recorder, self.machine.now())
            with self._storing("archive"):
                self._recorder.maintain(closing)

    @contextmanager
    def _storing(self, part: str) -> Iterator[None]:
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
