"""The file in which a VM's host says whether its owner is busy.

It holds one word (1/0, true/false, yes/no, busy/idle) or the host's load in cores. A bare 1 or 0
is the word. It is fresh for as long as it keeps being rewritten, whatever the host's clock says.
"""

import os
import re
import stat
import threading
import time
from collections.abc import Mapping
from queue import Empty, SimpleQueue
from typing import NamedTuple

from ownerfactor.base.errors import Blind
from ownerfactor.base.settings import Setting, whole
from ownerfactor.desktop.machine import Machine
from ownerfactor.desktop.sampler_state import Signal
from ownerfactor.desktop.sources.load import LOAD_THRESHOLD
from ownerfactor.desktop.sources.source import Reading, Source

BUSY_FILE = Setting(
    "OWNERFACTOR_BUSY_FILE",
    "",
    str,
    "A file in which a VM's host says whether it is busy.",
    metavar="FILE",
)
BUSY_MAX_AGE = Setting(
    "OWNERFACTOR_BUSY_MAX_AGE",
    "180",
    whole(1, 86400),
    "The busy file is stale after this many seconds without a rewrite.",
)
LARGEST_BYTES = 256
MOST_CORES = 4096
_WORDS = dict.fromkeys(("1", "true", "yes", "busy"), True)
_WORDS |= dict.fromkeys(("0", "false", "no", "idle"), False)
_NUMBER = re.compile(r"(\d+|\d*[.,]\d+)(e[-+]?\d+)?")
# Every valid text is ASCII, so UTF-8 and UTF-16 are the same once these bytes are gone.
_MARKS_AND_PADDING = b"\0\xff\xfe\xef\xbb\xbf"
_SETTLING_SECONDS = 0.3
_TIMEOUT = 3


class BusySource(Source):
    name = "busy"
    advice = "see that the host's script rewrites the file, and that the sampler can read it"
    settings = (BUSY_FILE, BUSY_MAX_AGE)
    signal = "busy"
    measures = "load_seen"
    essential = True  # Inside a VM, no other source can see the host's owner.

    @classmethod
    def is_wanted(cls, knobs: Mapping[str, str], signals: frozenset[str]) -> bool:
        return cls.signal in signals and bool(BUSY_FILE.read(knobs))

    def open(self) -> None:
        knobs = self.shared.knobs
        limits = BUSY_MAX_AGE.read(knobs), LOAD_THRESHOLD.read(knobs)
        self._file = BusyFile(self.shared.machine, BUSY_FILE.read(knobs), *limits)

    def read(self) -> Reading:
        busy, load = self._file.read()
        vote = Signal(busy, f"the host says that it is {'busy' if busy else 'idle'}")
        return Reading({"owner_load": load or 0}, vote)


class HostReport(NamedTuple):
    busy: bool
    load: float | None


class _Content(NamedTuple):
    data: bytes
    modified: float


def parse(data: bytes, threshold: float) -> HostReport | None:
    """What the file's content says. None if it may be the start of a text still being written."""
    text = data.translate(None, _MARKS_AND_PADDING).decode("latin-1").strip(" \t\r\n\"'").lower()
    if text in _WORDS:
        return HostReport(_WORDS[text], None)
    if _NUMBER.fullmatch(text) and (load := float(text.replace(",", "."))) <= MOST_CORES:
        return HostReport(load > threshold, load)
    if any(word.startswith(text) for word in _WORDS) or re.fullmatch(r"\d+[.,]", text):
        return None
    raise Blind("the busy file holds neither a yes or no nor a number of cores")


class BusyFile:
    def __init__(self, machine: Machine, path: str, max_age: int, threshold: float) -> None:
        self._machine = machine
        self._path = path
        self._max_age = max_age
        self._threshold = threshold
        self._content: _Content | None = None
        self._host: HostReport | None = None
        self._written = 0.0  # in our uptime
        self._reader: threading.Thread | None = None

    def read(self) -> HostReport:
        content = self._fetch()
        host = parse(content.data, self._threshold)
        if self._host and (host is None or host.busy != self._host.busy):
            # A 0 may be the first byte of 0.9, so a change must still be there a moment later.
            time.sleep(_SETTLING_SECONDS)
            content = self._fetch()
            again = parse(content.data, self._threshold)
            host = again if again and (host is None or again.busy == host.busy) else None
        now = self._machine.now()
        if host and content != self._content:
            # At first sight, the host's clock is all there is to go by.
            age = abs(now.wall - content.modified) if self._content is None else 0
            self._content, self._host, self._written = content, host, now.uptime - age
        if self._host is None:
            raise Blind("the busy file is empty or half written")
        if now.uptime - self._written > self._max_age:
            raise Blind(f"the busy file has not been rewritten for {self._max_age} s")
        return self._host

    def _fetch(self) -> _Content:
        """Read the file in a thread, because a shared folder hangs when its host does."""
        answer: SimpleQueue[_Content | Blind] = SimpleQueue()
        if not (self._reader and self._reader.is_alive()):
            self._reader = threading.Thread(target=lambda: answer.put(self._open()), daemon=True)
            self._reader.start()
            self._reader.join(_TIMEOUT)
        try:
            content = answer.get_nowait()
        except Empty:
            raise Blind("the busy file's folder does not answer") from None
        if isinstance(content, Blind):
            raise content
        return content

    def _open(self) -> _Content | Blind:
        try:
            with open(self._path, "rb", opener=lambda p, _: os.open(p, os.O_NONBLOCK)) as file:
                status = os.fstat(file.fileno())
                if not stat.S_ISREG(status.st_mode) or status.st_size > LARGEST_BYTES:
                    return Blind(f"the busy file must be a file of at most {LARGEST_BYTES} bytes")
                return _Content(file.read(LARGEST_BYTES), status.st_mtime)
        except OSError as error:
            return Blind(f"the busy file cannot be read: {error.strerror}")
