"""Running HTCondor's programs, never for longer than a timeout."""

import os
import subprocess

from ownerfactor.errors import CondorError, CondorMissing, CondorTimeout


def run_tool(*command: str, timeout: float = 10, knobs: dict[str, str] | None = None) -> str:
    """The tool's standard output. Raises CondorError with its complaint if it fails."""
    overrides = {f"_CONDOR_{knob}": value for knob, value in (knobs or {}).items()}
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
            env=os.environ | overrides if overrides else None,
        )
    except FileNotFoundError:
        raise CondorMissing(f"{command[0]} is not installed") from None
    except subprocess.TimeoutExpired:
        raise CondorTimeout(f"{command[0]} did not answer in {timeout:g} s") from None
    except OSError as error:
        raise CondorError(f"{command[0]} cannot be run: {error.strerror}") from None
    if done.returncode:
        complaint = " ".join(done.stderr.split())[:300] or f"exit status {done.returncode}"
        raise CondorError(f"{command[0]} failed: {complaint}")
    return done.stdout
