import os
import sys
from pathlib import Path

import psutil
import pytest

from tests.fake_machine import FakeMachine


@pytest.fixture(autouse=True)
def own_commands_on_path(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")


@pytest.fixture(autouse=True)
def real_proc_afterwards():
    """A sampler points psutil at its machine's /proc, where a later test would find no process."""
    yield
    psutil.PROCFS_PATH = "/proc"


@pytest.fixture
def machine(tmp_path):
    return FakeMachine(tmp_path / "machine")


@pytest.fixture
def fake_tool(tmp_path, monkeypatch):
    """Put a shell script on PATH under a program's name."""
    folder = tmp_path / "bin"
    folder.mkdir(exist_ok=True)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")

    def install(name, script):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
        return folder / name

    return install


@pytest.fixture
def as_root():
    if os.geteuid() != 0:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("this test needs root")
