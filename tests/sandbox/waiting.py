"""Waiting on daemons, on a machine that may be very busy."""

import time

POLL_SECONDS = 0.5


def wait_for(probe, what, timeout=90):
    """The first true value of `probe()`."""
    deadline = time.monotonic() + timeout
    while not (value := probe()):
        assert time.monotonic() < deadline, f"waited {timeout} s for {what}"
        time.sleep(POLL_SECONDS)
    return value


def stays(probe, what, seconds):
    """`probe()` is true now and at every look for that long."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        assert probe(), f"no longer true: {what}"
        time.sleep(POLL_SECONDS)
