"""The sampler as a systemd service."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from ownerfactor import settings
from ownerfactor.files import write_atomically
from ownerfactor.install.dropins import argument_path, shipped
from ownerfactor.programs import run_program
from ownerfactor.session.protocol import SOCKET_DIR

UNIT = "ownerfactor.service"
UNIT_FILE = Path("/etc/systemd/system") / UNIT


def has_systemd() -> bool:
    return Path("/run/systemd/system").is_dir()


def unit_text(programs: Path, knobs: Mapping[str, str]) -> str:
    state_dir = Path(settings.STATE_DIR.read(knobs))
    writable = [state_dir, Path(SOCKET_DIR)]
    if log_file := settings.LOG_FILE.read(knobs):
        writable.append(Path(log_file).parent)
    # The service must find the same HTCondor as setup did, also one unpacked from a tarball.
    tools = Path(shutil.which("condor_config_val") or "/usr/bin/").absolute().parent
    environment = [f"PATH={tools}:/usr/bin:/bin"]
    if config := os.environ.get("CONDOR_CONFIG"):
        environment.append(f"CONDOR_CONFIG={Path(config).absolute()}")
    return (
        shipped(UNIT)
        .read_text()
        .format(
            program=_quoted(programs / "ownerfactor"),
            state_dir=_quoted(state_dir),
            writable=_quoted(*writable),
            environment=_quoted(*environment),
        )
    )


def install(text: str) -> None:
    """Start it now and at each boot. A running sampler restarts, so an upgrade takes effect."""
    write_atomically(UNIT_FILE, text.encode())
    _systemctl("daemon-reload")
    _systemctl("enable", UNIT)
    _systemctl("restart", UNIT)


def remove() -> bool:
    """Whether there was one."""
    if not UNIT_FILE.exists():
        return False
    if has_systemd():
        _systemctl("stop", UNIT)
    _systemctl("disable", UNIT)
    UNIT_FILE.unlink()
    if has_systemd():
        _systemctl("daemon-reload")
    return True


def _quoted(*words: Path | str) -> str:
    return " ".join(f'"{argument_path(Path(word))}"'.replace("%", "%%") for word in words)


def _systemctl(*arguments: str) -> None:
    run_program("systemctl", *arguments, timeout=120)
