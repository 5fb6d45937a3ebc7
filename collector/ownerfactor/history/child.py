"""Work whose memory a long-lived process must not keep."""

import os
from collections.abc import Callable


def in_a_child(work: Callable[[], None]) -> None:
    """Wait for it, and raise what it raised. The child shares our locks, even if it outlives us."""
    read_end, write_end = os.pipe()
    with open(read_end, "rb") as from_child, open(write_end, "wb") as to_parent:
        if not (child := os.fork()):
            status = 1
            try:
                work()
                status = 0
            except Exception as error:
                import pickle

                pickle.dump(error, to_parent)
                to_parent.flush()
            finally:
                os._exit(status)
        to_parent.close()
        raised = from_child.read()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if raised:
        import pickle

        raise pickle.loads(raised)
    if status:
        raise ChildProcessError(f"a child process ended with status {status}")
