"""Synthetic spans, and plain ways to write and compare them."""

import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import rrdtool

from ownerfactor.base.levels import OFF, UNKNOWN, Levels, Span, total
from ownerfactor.desktop.history.aside import FUTURE, read_aside
from ownerfactor.desktop.history.directory import Busy, Files
from ownerfactor.desktop.history.reader import read_history
from ownerfactor.desktop.history.recorder import Recorder


def random_sample(rng):
    load, slots = float(rng.random() < 0.9), float(rng.random() < 0.7)
    busy = rng.random()
    return Levels(
        **{rng.choice(["free", "free", "owner"]): 1.0},
        load_seen=load,
        owner_load=load * rng.uniform(0, 8),
        condor_load=load * rng.uniform(0, 8),
        cores=load * 16,
        slots_seen=slots,
        slot_busy=slots * busy,
        slot_unclaimed=slots * (1 - busy),
        any_owner=slots * (rng.random() < 0.2),
        any_suspended=slots * (rng.random() < 0.1),
        memory_seen=1.0,
        memory_mib=float(rng.randrange(64_000)),
    )


def random_spans(rng, start, count, longest_gap=20_000):
    """Contiguous samples of irregular length, with gaps of every size among them."""
    spans = []
    for index in range(count):
        if index and rng.random() < 0.1:
            seconds, levels = round(longest_gap ** rng.random()), rng.choice([OFF, UNKNOWN])
        else:
            seconds, levels = rng.randint(1, 300), random_sample(rng)
        spans.append(Span(start, start := start + seconds, levels))
    return spans


def record(state_dir, spans, close=True, recorded=lambda span: None):
    """Write them one by one as the sampler does, carrying on from what is there."""
    recorder = Recorder(state_dir)
    for span in spans:
        with suppress(Busy), recorder.turn():
            if not recorder.last or span.end > recorder.last.end:
                recorder.append([span])
                recorded(span)
                recorder.maintain()
    if close:
        with suppress(Busy), recorder.turn():
            recorder.maintain(closing=True)
    return recorder


def arithmetic(spans, start, end):
    overlaps = [(max(0, min(s.end, end) - max(s.start, start)), s.levels) for s in spans]
    columns = range(len(Levels._fields))
    return Levels(*(sum(seconds * levels[c] for seconds, levels in overlaps) for c in columns))


def assert_same_totals(found, expected):
    """`unknown` aside, which also counts the time before the first sample."""
    assert found._replace(unknown=0) == pytest.approx(expected._replace(unknown=0), 1e-9, 1e-6)


def stored_rows(state_dir, start, end):
    """Every value of every archive, straight from rrdtool."""
    path = str(Files(state_dir).archive)
    values = [rrdtool.info(path)["last_update"]]
    for step in (60, 900, 3600, 86400):
        rows = rrdtool.fetch(path, "AVERAGE", f"-r{step}", f"-s{start}", f"-e{end}")[2]
        values += [-1 if value is None else value for row in rows for value in row]
    return values


def same_rows(found, expected):
    pairs = zip(found, expected, strict=True)
    return all(abs(a - b) <= 1e-11 * max(1, abs(b)) for a, b in pairs)


class Disk:
    """A file system that is mounted only in a namespace of its own."""

    def __init__(self, pid, folder):
        self._pid, self._folder = pid, folder
        self.path = Path(f"/proc/{pid}/root{folder}")

    def remount(self, options):
        command = ["nsenter", "-m", "-t", str(self._pid), "mount", "-o", f"remount,{options}"]
        subprocess.run([*command, self._folder], check=True)


@contextmanager
def mounted(folder, *arguments):
    folder.mkdir(exist_ok=True)
    script = 'mount "$@" && echo ready && read _'
    command = ["unshare", "-m", "sh", "-c", script, "mount", *arguments, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"ready\n"
        yield Disk(holder.pid, folder)


def new_ext4_image(path):
    options = "lazy_itable_init=0,lazy_journal_init=0"
    subprocess.run(["mkfs.ext4", "-q", "-b", "4096", "-E", options, path, "96M"], check=True)
    return path


def totals(state_dir, start=0, end=2**40):
    with read_history(state_dir) as history:
        return history.totals(start, end)


def set_aside(state_dir):
    """Free and owner seconds that were set aside as a false future."""
    return tuple(round(seconds, 3) for seconds in total(read_aside(state_dir / FUTURE))[:2])
