"""The sampler takes signals only while it waits, so that none can interrupt a write."""

import os
import select
import signal
from collections.abc import Sequence
from contextlib import suppress

TAKEN = {signal.SIGTERM, signal.SIGINT, signal.SIGQUIT, signal.SIGHUP}


class Signals:
    def __init__(self) -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, TAKEN)
        self._numbers, writer = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(writer)  # Python writes each signal's number there.
        for number in TAKEN:
            signal.signal(number, lambda *_: None)

    def wait(self, listeners: Sequence[int], seconds: float) -> tuple[bool, set[int]]:
        """Whether someone is waiting at a listener, and the signals that came."""
        signal.pthread_sigmask(signal.SIG_UNBLOCK, TAKEN)
        ready = select.select([self._numbers, *listeners], [], [], seconds)[0]
        signal.pthread_sigmask(signal.SIG_BLOCK, TAKEN)
        received = b""
        with suppress(BlockingIOError):
            received = os.read(self._numbers, 256)
        return any(listener in ready for listener in listeners), set(received)
