"""Running tasks on all the cores that this process may use."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import Any, TypeVar

from ownerfactor.base.errors import OwnerFactorError

T = TypeVar("T")

_tasks: Sequence[Callable[[], Any]]  # in a worker


def in_parallel(tasks: Sequence[Callable[[], T]]) -> Iterator[T]:
    """The tasks' results, in order. Workers are forked, so that the tasks' data is not copied."""
    workers = min(len(tasks), len(os.sched_getaffinity(0)))
    fork = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(workers, fork, _start_worker, (tasks,)) as pool:
        try:
            yield from pool.map(_run, range(len(tasks)))
        except BrokenExecutor:
            raise OwnerFactorError("a worker was killed, perhaps for lack of memory") from None


def _start_worker(tasks: Sequence[Callable[[], Any]]) -> None:
    global _tasks
    _tasks = tasks
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it with no traceback
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(index: int) -> Any:
    return _tasks[index]()
