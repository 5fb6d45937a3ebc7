import os
import subprocess
import sys
from functools import partial

import psutil
import pytest

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.pool.replay.parallel import in_parallel


def test_results_come_in_order():
    assert list(in_parallel([partial(pow, n, 2) for n in range(20)])) == [n * n for n in range(20)]


def test_a_worker_that_dies_is_an_error_and_not_a_hang():
    with pytest.raises(OwnerFactorError, match="worker was killed"):
        list(in_parallel([partial(os._exit, 1)]))


def test_workers_do_not_outlive_a_killed_replay():
    script = (
        "import time; from ownerfactor.pool.replay.parallel import in_parallel\n"
        "list(in_parallel([lambda: print(flush=True) or time.sleep(60)] * 2))"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        assert psutil.Process(parent.pid).children()
        parent.kill()
        parent.communicate(timeout=30)  # the workers hold the pipe open while they live
