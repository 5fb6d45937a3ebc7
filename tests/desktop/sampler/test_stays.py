"""The memory guard of `--keep-suspended`. tests/daemons/test_keep_suspended.py has the rest."""

import psutil
import pytest

from ownerfactor.desktop.sampler.stays import StayPermit


def meminfo(available_gib):
    kib = {"MemTotal": 16 << 20, "MemFree": 1, "MemAvailable": available_gib << 20}
    kib |= dict.fromkeys(["Buffers", "Cached", "Shmem", "Active", "Inactive"], 1)
    return "".join(f"{name}: {size} kB\n" for name, size in kib.items())


@pytest.mark.parametrize(
    ("text", "short"),
    [(meminfo(4), False), (meminfo(3), True), ("", True), ("0 kB\n", True), (None, True)],
    ids=["plenty", "under a fifth", "empty", "garbled", "missing"],
)
def test_memory_that_is_not_seen_to_suffice_is_short(tmp_path, monkeypatch, text, short):
    if text is not None:
        (tmp_path / "meminfo").write_text(text)
    monkeypatch.setattr(psutil, "PROCFS_PATH", str(tmp_path))
    permit = StayPermit()
    permit.is_guarding_memory = True
    assert permit.notices_shortage() == short
