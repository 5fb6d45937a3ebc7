"""`ownerfactor sample`: the sampler as a process, with its schedule, signals and log."""

import argparse
import logging
import os
import select
import signal
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import schedule

from ownerfactor.base import settings
from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.options import checked
from ownerfactor.desktop.history.sampler_lock import SamplerLock, only_sampler
from ownerfactor.desktop.machine import Machine
from ownerfactor.desktop.options import add_state_dir
from ownerfactor.desktop.owner.listener import RequestListener
from ownerfactor.desktop.sampler.config import Config, read_config, usable_knobs
from ownerfactor.desktop.sampler.sampler import Sampler
from ownerfactor.desktop.sources.busy_file import BUSY_FILE

log = logging.getLogger("ownerfactor")

Wait = Callable[[float], set[int]]  # for up to so many seconds; returns the signals that came

_FIRST_SAMPLE_SECONDS = 5
_LARGEST_LOG_BYTES = 200_000
_HANDLED = {signal.SIGTERM, signal.SIGINT, signal.SIGQUIT, signal.SIGHUP}


class UnixSignals:
    """The process's signals, taken only while it waits, so that none can interrupt a write."""

    def __init__(self) -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, _HANDLED)
        self._numbers, writer = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(writer)  # Python writes each signal's number there.
        for number in _HANDLED:
            signal.signal(number, lambda *_: None)

    def wait(self, listeners: Sequence[int], seconds: float) -> tuple[bool, set[int]]:
        """Whether someone is waiting at a listener, and the signals that came."""
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _HANDLED)
        ready = select.select([self._numbers, *listeners], [], [], seconds)[0]
        signal.pthread_sigmask(signal.SIG_BLOCK, _HANDLED)
        received = os.read(self._numbers, 256) if self._numbers in ready else b""
        return any(listener in ready for listener in listeners), set(received)


def configure(parser: argparse.ArgumentParser) -> None:
    add_state_dir(parser)
    parser.add_argument(
        "--interval",
        type=checked(settings.INTERVAL.parse),
        metavar="S",
        help=f"seconds between samples, 1 to 300 (default: {settings.INTERVAL.knob}, "
        f"else {settings.INTERVAL.default})",
    )
    parser.add_argument(
        "--count", type=checked(settings.whole(1, 10**9)), metavar="N", help="stop after N samples"
    )
    parser.add_argument(
        "--busy-file",
        metavar="F",
        help=f"a file in which this VM's host says whether it is busy (default: {BUSY_FILE.knob})",
    )


def run(args: argparse.Namespace) -> int:
    flags = {
        settings.STATE_DIR.knob: args.state_dir,
        settings.INTERVAL.knob: args.interval,
        BUSY_FILE.knob: args.busy_file,
    }
    overrides = {knob: str(value) for knob, value in flags.items() if value}
    return 0 if serve(lambda: read_config(usable_knobs() | overrides), args.count) else 1


def serve(load_config: Callable[[], Config], count: int | None) -> bool:
    """Sample until told to stop. False if some samples could not be saved."""
    signals = UnixSignals()
    config = load_config()
    _start_logging(config.log_file)
    try:
        with only_sampler(Path(config.state_dir)) as lock:
            log.info("sampling every %d s into %s", config.interval, config.state_dir)
            sampler = Sampler(Machine(), config)
            try:
                with closing(RequestListener(sampler)) as listener:
                    _keep_sampling(
                        sampler, load_config, count, partial(_wait, signals, listener, lock)
                    )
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


def _wait(
    signals: UnixSignals, listener: RequestListener, lock: SamplerLock, seconds: float
) -> set[int]:
    """Wait for that long, for a signal, or until one of the owner's requests is answered."""
    ready, received = signals.wait(listener.descriptors(), seconds)
    lock.renew()  # Someone may have emptied or removed the directory meanwhile.
    if ready:
        listener.answer()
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
