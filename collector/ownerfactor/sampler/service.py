"""The sampler's life as a process: its schedule, its signals and its log."""

import logging
import os
import signal
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

import schedule

from ownerfactor.errors import OwnerFactorError
from ownerfactor.history.sampler_lock import SamplerLock, only_sampler
from ownerfactor.machine import Machine
from ownerfactor.sampler.config import Config
from ownerfactor.sampler.door import Door
from ownerfactor.sampler.sampler import Sampler
from ownerfactor.sampler.signals import Signals

log = logging.getLogger("ownerfactor")

Wait = Callable[[float], set[int]]  # for up to so many seconds; returns the signals that came

_FIRST_SAMPLE_SECONDS = 5
_LARGEST_LOG_BYTES = 200_000


def serve(load_config: Callable[[], Config], count: int | None) -> bool:
    """Sample until told to stop. False if some samples could not be saved."""
    signals = Signals()
    config = load_config()
    _start_logging(config.log_file)
    try:
        with only_sampler(Path(config.state_dir)) as lock:
            log.info("sampling every %d s into %s", config.interval, config.state_dir)
            sampler = Sampler(Machine(), config)
            try:
                with closing(Door(sampler)) as door:
                    _keep_sampling(sampler, load_config, count, partial(_wait, signals, door, lock))
            finally:
                saved = sampler.close()
    except Exception as error:
        if config.log_file:  # standard error leads nowhere under condor_master
            log.error("stopping: %r", error)
        raise
    return saved


def _keep_sampling(
    sampler: Sampler, load_config: Callable[[], Config], count: int | None, wait: Wait
) -> None:
    scheduler = schedule.Scheduler()
    period = min(sampler.config.interval, _FIRST_SAMPLE_SECONDS)
    job = scheduler.every(period).seconds.do(sampler.sample)
    while sampler.samples != count:
        job.interval = sampler.config.interval  # takes effect after the run that is due
        idle = scheduler.idle_seconds or 0
        if idle > job.interval:
            # schedule goes by naive local time, and would sit out the hour when summer time ends.
            scheduler.run_all()
            continue
        received = wait(max(min(idle, 1) if sampler.is_guarding_memory else idle, 0))
        if not received:
            sampler.guard_memory()
            scheduler.run_pending()
        elif received == {signal.SIGHUP}:
            _reload(sampler, load_config)
        else:
            return


def _wait(signals: Signals, door: Door, lock: SamplerLock, seconds: float) -> set[int]:
    """It ends early for a signal, or after answering one request."""
    ready, received = signals.wait(door.listeners(), seconds)
    lock.renew()  # Someone may have emptied or removed the directory meanwhile.
    if ready:
        door.answer()
    return received


def _reload(sampler: Sampler, load_config: Callable[[], Config]) -> None:
    try:
        config = load_config()
    except OwnerFactorError as error:
        log.error("keeping the old settings: %s", error)
        return
    usable = config._replace(state_dir=sampler.config.state_dir, log_file=sampler.config.log_file)
    if usable != config:
        log.warning("a new state directory or log file takes effect at the next start")
    sampler.reconfigure(usable)
    log.info("settings reread; sampling every %d s", config.interval)


def _start_logging(log_file: str) -> None:
    handler: logging.Handler = logging.StreamHandler()
    if log_file:
        from logging.handlers import RotatingFileHandler

        handler = RotatingFileHandler(
            log_file, maxBytes=_LARGEST_LOG_BYTES, backupCount=1, delay=True
        )
    stamp = "" if "JOURNAL_STREAM" in os.environ and not log_file else "%(asctime)s "
    logging.basicConfig(level=logging.INFO, format=f"{stamp}%(message)s", handlers=[handler])
    logging.raiseExceptions = False  # a log that cannot be written must not stop the sampling
