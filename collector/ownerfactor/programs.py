"""Running outside programs, never for longer than a timeout."""

import os
import subprocess

from ownerfactor.errors import ProgramError, ProgramMissing, ProgramTimeout


def run_program(
    *command: str, timeout: float = 10, environment: dict[str, str] | None = None
) -> str:
    """Its standard output. Raises ProgramError with its complaint if it fails."""
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
            env=os.environ | environment if environment else None,
        )
    except FileNotFoundError:
        raise ProgramMissing(f"{command[0]} is not installed") from None
    except subprocess.TimeoutExpired:
        raise ProgramTimeout(f"{command[0]} did not answer in {timeout:g} s") from None
    except OSError as error:
        raise ProgramError(f"{command[0]} cannot be run: {error.strerror}") from None
    if done.returncode:
        complaint = " ".join(done.stderr.split())[:300] or f"exit status {done.returncode}"
        raise ProgramError(f"{command[0]} failed: {complaint}")
    return done.stdout
