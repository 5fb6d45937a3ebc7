"""Running HTCondor's programs, never for longer than a timeout."""

import subprocess

from ownerfactor.errors import CondorError, CondorMissing


def run_tool(*command: str, timeout: float = 10) -> str:
    """The tool's standard output. Raises CondorError with its complaint if it fails."""
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
        )
    except FileNotFoundError:
        raise CondorMissing(f"{command[0]} is not installed") from None
    except subprocess.TimeoutExpired:
        raise CondorError(f"{command[0]} did not answer in {timeout:g} s") from None
    except OSError as error:
        raise CondorError(f"{command[0]} cannot be run: {error.strerror}") from None
    if done.returncode:
        complaint = " ".join(done.stderr.split())[:300] or f"exit status {done.returncode}"
        raise CondorError(f"{command[0]} failed: {complaint}")
    return done.stdout
