"""SIGKILL at a random moment of one kind of work. Shared with benchmarks/crashes.py."""

import mmap
import os
import random
import shutil
import signal
import struct
import time
from functools import partial

import rrdtool

from ownerfactor.base.levels import DAY, FREE, OWNER, Span
from ownerfactor.desktop.history import recorder
from ownerfactor.desktop.history.reader import read_history
from ownerfactor.desktop.history.store import merge_history
from tests.desktop.history.helpers import random_spans, record, same_rows, stored_rows
from tests.fake_machine import NOON

PHASES = ("create", "update", "snapshot", "recovery", "import")

_IMPORTED = [Span(NOON - 3 * DAY, NOON - 4321, FREE), Span(NOON - 4321, NOON, OWNER)]
_SPANS = random_spans(random.Random(1), NOON, 200, longest_gap=3000)
_WINDOW = NOON - 4 * DAY, _SPANS[-1].end


class Trials:
    def __init__(self, folder, phase):
        self._phase = phase
        self._start, self._work = folder / "start", folder / "work"
        self._shared = mmap.mmap(-1, 9)  # the last time that was synced; whether inside librrd
        self._start.mkdir(parents=True)
        if phase not in ("create", "import"):
            merge_history(self._start, _IMPORTED)
        if phase != "create":
            record(self._start, _SPANS[:50], close=phase != "recovery")
        self._seconds = min(self._run(kill_after=None)[0] for _ in range(2))
        if phase != "create":
            merge_history(folder / "undisturbed", _IMPORTED)
        record(folder / "undisturbed", _SPANS)
        self._undisturbed = stored_rows(folder / "undisturbed", *_WINDOW)

    def trial(self, rng):
        """Kill once. Returns whether librrd was at work, and what went wrong if anything did."""
        while not self._run(kill_after=rng.uniform(0, self._seconds))[1]:
            pass
        synced, in_librrd = struct.unpack("q?", self._shared)
        record(self._work, [])
        if synced:
            with read_history(self._work) as history:
                if history.end < synced:
                    return in_librrd, "a synced sample was lost"
        self._finish()
        whole = same_rows(stored_rows(self._work, *_WINDOW), self._undisturbed)
        return in_librrd, None if whole else "the archive differs from an undisturbed run's"

    def _finish(self):
        if self._phase == "import":
            merge_history(self._work, _IMPORTED)
        record(self._work, _SPANS)

    def _run(self, kill_after):
        shutil.rmtree(self._work, ignore_errors=True)
        shutil.copytree(self._start, self._work)
        self._shared[:] = bytes(9)
        began = time.monotonic()
        if not (child := os.fork()):
            status = 1
            try:
                os.setpgid(0, 0)
                self._do_the_work()
                status = 0
            finally:
                os._exit(status)
        if kill_after is not None:
            os.setpgid(child, child)  # whichever of us gets there first
            time.sleep(kill_after)
            os.killpg(child, signal.SIGKILL)  # a rebuild runs in a child of its own
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL)
        return time.monotonic() - began, status != 0

    def _do_the_work(self):
        for name in ("create", "update"):
            setattr(rrdtool, name, partial(self._watched, getattr(rrdtool, name)))
        recorder.RECORDS_AN_UPDATE = 1
        if self._phase == "import":
            merge_history(self._work, _IMPORTED)
            return
        if self._phase == "snapshot":
            recorder.RECORDS_A_SNAPSHOT = 50
        count = {"create": 1, "update": 200, "snapshot": 51, "recovery": 51}[self._phase]
        record(self._work, _SPANS[:count], close=False, recorded=self._note)

    def _note(self, span):
        struct.pack_into("q", self._shared, 0, span.end)

    def _watched(self, call, *arguments):
        self._shared[8] = 1
        call(*arguments)
        self._shared[8] = 0
