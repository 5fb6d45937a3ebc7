import time
from datetime import timezone

import pytest

from ownerfactor.base.levels import DOZING, FREE, OFF, OWNER
from ownerfactor.logs import read_files

WORDS = {FREE: "free", OWNER: "owner", OFF: "off", DOZING: "dozing"}


@pytest.fixture(autouse=True)
def _after_the_samples(monkeypatch):
    """The real logs are dated 26 December 2026, and the future is refused."""
    now = max(time.time(), 1_798_300_000)
    monkeypatch.setattr(time, "time", lambda: now)


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(save):
    """The Evidence of a file with this content."""

    def read(content, zone=timezone.utc):
        (reading,) = read_files([save("log", content)], zone)
        return reading

    return read


@pytest.fixture
def told():
    """A reading's presence as (start, end, word), counted from `since` in `unit` seconds."""

    def told(reading, since, unit=1):
        return [
            ((start - since) / unit, (end - since) / unit, WORDS[levels])
            for start, end, levels in reading.presence
        ]

    return told
