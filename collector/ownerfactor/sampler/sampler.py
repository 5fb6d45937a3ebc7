"""One sample, from the sources to the disk. No failure on the way stops the next."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ownerfactor.errors import OwnerFactorError
from ownerfactor.faults import FaultLog
from ownerfactor.history.recorder import Recorder
from ownerfactor.history.sampler_state import (
    SamplerState,
    read_sampler_state,
    write_sampler_state,
)
from ownerfactor.levels import DOZING, OFF
from ownerfactor.machine import Machine
from ownerfactor.sampler.backlog import Backlog
from ownerfactor.sampler.config import Config
from ownerfactor.sampler.live import LiveAd
from ownerfactor.sampler.observer import Observer
from ownerfactor.sources import SOURCES

log = logging.getLogger("ownerfactor")


class Sampler:
    def __init__(self, machine: Machine, config: Config) -> None:
        self.config = config
        self.samples = 0
        self._machine = machine
        self._state_dir = Path(config.state_dir).absolute()
        self._observer = self._open_observer()
        self._live_ad = LiveAd(self._state_dir)
        last = read_sampler_state(self._state_dir)
        self._backlog = Backlog(machine.now(), DOZING if last and last.dozes else OFF)
        self._recorder = Recorder(self._state_dir)
        self._fault_log = FaultLog(lambda: machine.now().uptime)
        self._storage_faults: dict[str, str] = {}

    def reconfigure(self, config: Config) -> None:
        if config != self.config:
            self._observer.close()
            self.config = config
            self._observer = self._open_observer()

    def sample(self) -> None:
        seen = self._observer.observe()
        now = self._machine.now()
        self.samples += 1
        self._backlog.add(seen, now, self.config.interval)
        for source in SOURCES:
            self._report(source.name, seen.faults.get(source.name))
        # First, so that the file system commits this together with the journal.
        with self._storing("live values"):
            self._live_ad.publish(seen, int(now.wall), self.config)
        self._record(closing=False)
        with self._storing("sampler state"):
            faults = seen.faults | self._storage_faults
            dozes = seen.while_off == DOZING
            state = SamplerState(self.config.interval, seen.signals, faults, seen.notes, dozes)
            write_sampler_state(self._state_dir, state)

    def close(self) -> bool:
        """False if samples could not be saved."""
        self._observer.close()
        self._record(closing=True)
        if lost := sum(span.seconds for span in self._backlog.waiting):
            log.error("the last %d s could not be saved: %s", lost, self._storage_faults["history"])
        return not lost

    def _open_observer(self) -> Observer:
        last = read_sampler_state(self._state_dir)
        return Observer(self._machine, self.config.knobs, last.notes if last else {})

    def _record(self, closing: bool) -> None:
        with self._storing("history"), self._recorder.turn():
            self._backlog.write(self._recorder, self._machine.now())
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
