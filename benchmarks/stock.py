"""Do batches of jobs take longer with ownerfactor than on stock HTCondor?

Three pools run side by side: stock, after `setup execute` alone, and after all three setups. Each
has a manager, an access point and two idle 4-core desktops, with stock security and timing. The
owners' histories are synthetic: one is due in 3 hours and the other in 2. Run it as root.
"""

import time
from concurrent.futures import ThreadPoolExecutor

from tests.daemons.steps import give_history, owner_between
from tests.sandbox import Network, Owner, wait_for

CYCLE = 60
JOB = "executable = /bin/sleep\narguments = 2\nrequest_memory = 32\nrequest_disk = 1024\n"
LONG = "+ExpectedRuntime = 8 * 3600\n"
SUBMIT, SUBMIT_DAG = "condor_submit batch", "condor_submit_dag -f batch"
# Each batch's user, file and command. Every job really takes 2 s, whatever it says.
BATCHES = {
    "a new user's 20 jobs": ("bob", f"{JOB}queue 20", SUBMIT),
    "a burst of 40 short jobs": ("alice", f"{JOB}queue 40", SUBMIT),
    "20 that say 8 hours": ("alice", f"{JOB}{LONG}queue 20", SUBMIT),
    "a DAG, short then long": (
        "alice",
        "JOB a short\nJOB b long\nJOB c long\nJOB d short\nPARENT a CHILD b c\nPARENT b c CHILD d",
        SUBMIT_DAG,
    ),
    "mixed sizes": ("alice", f"{JOB}queue 4\nrequest_cpus = 4\nqueue 2", SUBMIT),
    "one long job, tied": ("alice", f'{JOB}{LONG}requirements = regexp("@b", Name)\nqueue', SUBMIT),
}
POOLS = {"stock": (), "execute alone": ("execute",), "all three": ("execute", "manager", "submit")}


def seconds_by_batch(roles):
    with Network() as network:
        desktops = [network.add_desktop(name) for name in "ab"]
        for desktop, due in zip(desktops, (3, 2), strict=True):
            Owner(desktop, cores=4)
            give_history(desktop.box, owner_between(due, due + 8))
        hosts = {"execute": desktops, "manager": [network.manager], "submit": [network.submit]}
        for role in roles:
            for host in hosts[role]:
                host.box.run("ownerfactor", "setup", role)
        box = network.submit.box
        box.run("useradd", "--create-home", "bob")
        box.write("/home/alice/short", f"{JOB}+ExpectedRuntime = 600\nqueue\n", user="alice")
        box.write("/home/alice/long", f"{JOB}{LONG}queue\n", user="alice")
        network.start()
        return [run_batch(network, *batch) for batch in BATCHES.values()]


def run_batch(network, user, text, command):
    whole = "DynamicSlot =?= true || Cpus == TotalSlotCpus"
    time.sleep(21)  # A DAG's spare claim is held for 20 s, and let go at the schedd's next pass.
    network.submit.box.run("condor_reschedule")
    wait_for(lambda: all(ad[whole] for ad in network.manager.ads(whole)), "an empty pool", 400)
    time.sleep(25)  # The negotiator starts no cycle within 20 s of the last.
    network.submit.box.write(f"/home/{user}/batch", f"{text}\n", user=user)
    started = time.monotonic()
    network.submit.box.shell(f"cd; {command}", user=user)
    wait_for(lambda: not network.submit.jobs(), "the batch to end", 900)
    return time.monotonic() - started


if __name__ == "__main__":
    with ThreadPoolExecutor() as threads:
        stock, *ours = threads.map(seconds_by_batch, POOLS.values())
    print(f"{'seconds':26}", *(f"{name:>14}" for name in (*POOLS, "allowed")))
    for name, base, *times in zip(BATCHES, stock, *ours, strict=True):
        print(f"{name:26}", *(f"{seconds:14.0f}" for seconds in (base, *times, 1.2 * base + CYCLE)))
