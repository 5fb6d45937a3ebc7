"""Running outside programs, never for longer than a timeout."""

import os
import subprocess
from collections.abc import Callable

from ownerfactor.base.errors import OwnerFactorError, ProgramError, ProgramMissing, ProgramTimeout


def run_program(
    *command: str,
    timeout: float = 10,
    environment: dict[str, str] | None = None,
) -> str:
    """A program's standard output. Raises ProgramError with its complaint if it fails."""
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=os.environ | environment if environment else None,
            timeout=timeout,
            check=False,
        )
    except FileNotFoundError:
        raise ProgramMissing(f"{command[0]} is not installed") from None
    except subprocess.TimeoutExpired:
        raise ProgramTimeout(f"{command[0]} did not answer in {timeout:g} s") from None
    except OSError as error:
        raise ProgramError(f"{command[0]} cannot be run: {error.strerror}") from None
    if done.returncode:
        complaint = " ".join(done.stderr[:3000].decode(errors="replace").split())[:300]
        raise ProgramError(f"{command[0]} failed: {complaint or f'exit status {done.returncode}'}")
    return done.stdout.decode(errors="replace")


def in_a_child(work: Callable[[], None]) -> None:
    """Do the work in a fork, which shares our locks. Wait for it, and raise its complaint."""
    reading, writing = os.pipe()
    with open(reading, "rb") as from_child, open(writing, "wb", buffering=0) as to_parent:
        if not (child := os.fork()):
            try:
                work()
                os._exit(0)
            except Exception as error:
                to_parent.write(str(error).encode(errors="replace"))
            finally:
                os._exit(1)
        to_parent.close()
        complaint = from_child.read().decode()
    if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
        raise OwnerFactorError(complaint or f"a child ended with status {status}")
