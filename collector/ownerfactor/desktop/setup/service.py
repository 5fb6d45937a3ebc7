"""The sampler as a systemd service, and whether it needs a restart."""

import hashlib
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ownerfactor import __version__
from ownerfactor.admin.dropins import argument_path, shipped
from ownerfactor.admin.role import Change, delete, write
from ownerfactor.base import settings
from ownerfactor.base.errors import OwnerFactorError, ProgramError
from ownerfactor.base.files import read_working_file, replace_file
from ownerfactor.base.programs import run_program
from ownerfactor.desktop.session.protocol import SOCKET_DIR

UNIT = "ownerfactor.service"
UNIT_FILE = Path("/etc/systemd/system") / UNIT
PACKAGED_UNIT = Path("/usr/lib/systemd/system") / UNIT
_ENABLED = UNIT_FILE.with_name("multi-user.target.wants") / UNIT
_PATH = "/usr/bin:/bin"

# The digest with which the sampler was last started. It is written last, so the next setup finishes
# one that was cut short. The Debian package removes it, so that every upgrade restarts the sampler.
_STAMP = Path(SOCKET_DIR) / "setup.sha256"


def has_systemd() -> bool:
    return Path("/run/systemd/system").is_dir()


def unit_text(programs: Path, knobs: Mapping[str, str]) -> str:
    # The service must find the same HTCondor as setup did, also one unpacked from a tarball.
    tools = Path(shutil.which("condor_config_val") or "/bin/condor_config_val").absolute().parent
    environment = [f"PATH={_PATH}" if str(tools) in _PATH.split(":") else f"PATH={tools}:{_PATH}"]
    if config := os.environ.get("CONDOR_CONFIG"):
        environment.append(f"CONDOR_CONFIG={Path(config).absolute()}")
    return _text(programs, knobs, environment)


def usual_unit_text(programs: Path) -> str:
    """The Debian package's unit: for HTCondor's own package, with no knob set."""
    return _text(programs, {}, [f"PATH={_PATH}"])


def _text(programs: Path, knobs: Mapping[str, str], environment: list[str]) -> str:
    state_dir = Path(settings.STATE_DIR.read(knobs))
    writable = [state_dir, Path(SOCKET_DIR)]
    if log_file := settings.LOG_FILE.read(knobs):
        writable.append(Path(log_file).parent)
    return (
        shipped(f"desktop/setup/{UNIT}")
        .read_text()
        .format(
            program=_quoted(programs / "ownerfactor"),
            state_dir=_quoted(state_dir),
            writable=_quoted(*writable),
            environment=_quoted(*environment),
        )
    )


def write_unit(text: str) -> Iterator[Change]:
    """Write the unit, unless the package's own is the same."""
    if UNIT_FILE.is_char_device():
        raise OwnerFactorError(f"{UNIT} is masked; `systemctl unmask ownerfactor` undoes that")
    if PACKAGED_UNIT.exists() and PACKAGED_UNIT.read_text() == text:
        return delete(UNIT_FILE)
    return write(UNIT_FILE, text)


def is_set_up() -> bool:
    return UNIT_FILE.is_file() or _ENABLED.is_symlink()


def is_running() -> bool:
    """Whether it runs now, and will after the next boot."""
    return _is("active") and _is("enabled")


def start() -> str:
    _systemctl("daemon-reload")
    _systemctl("reenable", UNIT)
    _systemctl("restart", UNIT)
    return f"The sampler runs as the systemd service {UNIT}."


def remove() -> Iterator[Change]:
    def make() -> str:
        if has_systemd():
            _systemctl("stop", UNIT)
        _ENABLED.unlink(missing_ok=True)
        if UNIT_FILE.is_file():
            UNIT_FILE.unlink()
        if has_systemd():
            _systemctl("daemon-reload")
        return f"Stopped and removed {UNIT}."

    if is_set_up() or (has_systemd() and _is("active")):
        yield Change(f"stop and remove {UNIT}", make)


def _is(state: str) -> bool:
    try:
        return _systemctl(f"is-{state}", UNIT).strip() == state
    except ProgramError:
        return False


def _quoted(*words: Path | str) -> str:
    return " ".join(f'"{argument_path(Path(word))}"'.replace("%", "%%") for word in words)


def _systemctl(*arguments: str) -> str:
    return run_program("systemctl", *arguments, timeout=120)


def digest(dropin: str, unit: str, values: Sequence[str | None]) -> str:
    """A fingerprint of all that a running sampler takes up only by a restart."""
    return hashlib.sha256(repr((__version__, dropin, unit, values)).encode()).hexdigest()


def last_digest() -> str | None:
    try:
        return read_working_file(_STAMP).decode(errors="replace")
    except FileNotFoundError:
        return None


def remember(digest: str) -> None:
    replace_file(_STAMP, digest.encode())
