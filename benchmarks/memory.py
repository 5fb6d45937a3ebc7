"""How soon a job that sits out a visit is gone, once the owner really runs short of memory.

A process takes this machine's memory until the sampler's reserve is touched, so run nothing else
that matters. The startd polls at its stock pace. As root: python -m benchmarks.memory
"""

import time

from tests.daemons.steps import pids
from tests.daemons.test_keep_suspended import SITE, UNTIL_TOLD, job_that_has_run, start
from tests.sandbox import Pool, Sandbox, wait_for

HOG = """
import psutil, time
from ownerfactor.model.stay import memory_to_keep_free
taken = []
while (memory := psutil.virtual_memory()).available > memory_to_keep_free(memory.total) - 2**28:
    taken.append(b"x" * 2**27)
open("/tmp/short", "w").close()
time.sleep(60)
"""

if __name__ == "__main__":
    with Sandbox() as box:
        pool = Pool(box)
        owner = start(pool, site=f"{SITE}\nPOLLING_INTERVAL = 5")
        job = job_that_has_run(pool, 90, script=f"trap '' TERM; {UNTIL_TOLD}")
        owner.touch_keyboard()
        pool.wait_until(job, "suspended")
        time.sleep(15)
        assert pids(box, "condor_starter"), "the job did not outlast the site's limit"
        box.spawn("python3", "-c", HOG, user="alice")
        wait_for(lambda: box.exists("/tmp/short"), "the memory to be taken")
        short = time.monotonic()
        wait_for(lambda: not pids(box, "condor_starter"), "the job to be gone")
        print(f"gone after {time.monotonic() - short:.1f} s")
