"""Work whose memory a long-lived process must not keep.

multiprocessing would itself cost the sampler a megabyte for good.
"""

import os
from collections.abc import Callable

from ownerfactor.errors import OwnerFactorError


def in_a_child(work: Callable[[], None]) -> None:
    """Wait for it, and raise its complaint. It shares our locks, even if it outlives us."""
    with open(os.memfd_create("complaint"), "w+", errors="replace") as complaint:
        if not (child := os.fork()):
            try:
                work()
                os._exit(0)
            except Exception as error:
                print(error, end="", file=complaint, flush=True)
            finally:
                os._exit(1)
        if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
            complaint.seek(0)
            raise OwnerFactorError(complaint.read() or f"a child ended with status {status}")
