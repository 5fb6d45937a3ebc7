"""Work whose memory a long-lived process must not keep.

multiprocessing would itself cost the sampler a megabyte for good.
"""

import os
from collections.abc import Callable

from ownerfactor.errors import OwnerFactorError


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
