"""Running outside programs, never for longer than a timeout, and never keeping a flood."""

import os
import selectors
import subprocess
import time
from collections.abc import Callable

from ownerfactor.base.errors import OwnerFactorError, ProgramError, ProgramMissing, ProgramTimeout

MIB = 2**20


def run_program(
    *command: str,
    timeout: float = 10,
    environment: dict[str, str] | None = None,
    most_mib: int = 2,
) -> str:
    """Its standard output. Raises ProgramError with its complaint if it fails."""
    try:
        with subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | environment if environment else None,
        ) as process:
            try:
                output, errors = _communicate(process, command[0], timeout, most_mib)
            finally:
                process.kill()
    except FileNotFoundError:
        raise ProgramMissing(f"{command[0]} is not installed") from None
    except subprocess.TimeoutExpired:
        raise ProgramTimeout(f"{command[0]} did not answer in {timeout:g} s") from None
    except OSError as error:
        raise ProgramError(f"{command[0]} cannot be run: {error.strerror}") from None
    if process.returncode:
        complaint = " ".join(errors[:3000].split())[:300] or f"exit status {process.returncode}"
        raise ProgramError(f"{command[0]} failed: {complaint}")
    return output


def _communicate(
    process: subprocess.Popen[bytes], name: str, timeout: float, most_mib: int
) -> list[str]:
    """As Popen.communicate, which would keep all that a program prints."""
    deadline = time.monotonic() + timeout
    printed = {pipe: bytearray() for pipe in (process.stdout, process.stderr) if pipe}
    with selectors.PollSelector() as pipes:
        for pipe, text in printed.items():
            pipes.register(pipe, selectors.EVENT_READ, text)
        while pipes.get_map():
            if not (ready := pipes.select(deadline - time.monotonic())):
                raise subprocess.TimeoutExpired(name, timeout)
            for key, _ in ready:
                key.data.extend(block := os.read(key.fd, 1 << 15))
                if not block:
                    pipes.unregister(key.fd)
            if sum(map(len, printed.values())) > most_mib * MIB:
                raise ProgramError(f"{name} printed more than {most_mib} MiB")
    process.wait(deadline - time.monotonic())
    return [text.decode(errors="replace") for text in printed.values()]


def in_a_child(work: Callable[[], None]) -> None:
    """Wait for it, and raise its complaint. It shares our locks, even if it outlives us."""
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
