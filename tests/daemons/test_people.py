"""Only people are owners: real services, logins and cgroups, however busy the host is."""

from tests.daemons.steps import sampler_state
from tests.sandbox import Sandbox, stays, wait_for

BURN = "while :; do :; done"
QUARTER_OF_A_CORE = """
import time
start = time.monotonic()
while True:
    if time.process_time() > 0.25 * (time.monotonic() - start):
        time.sleep(0.05)
"""
KEYS = "ssh-keygen -qN '' -t ed25519 -f ~/.ssh/id_ed25519; cp ~/.ssh/*.pub ~/.ssh/authorized_keys"


def vote(box, signal):
    return sampler_state(box)["signals"].get(signal, [None])[0]


def test_a_system_job_is_no_presence_but_a_persons_work_is():
    with Sandbox(booted=True, packages=["openssh-server"]) as box:
        # A busy host may leave a loop less than the usual half of a core.
        box.write("/etc/condor/config.d/20-site.conf", "OWNERFACTOR_LOAD_THRESHOLD = 0.05\n")
        box.run("ownerfactor", "setup", "execute", "--interval=2")
        wait_for(lambda: vote(box, "load") is False, "a sample")

        box.run("systemd-run", "--unit=updates", "--nice=10", "sh", "-c", BURN)
        box.run("systemd-run", "--unit=backup", "sh", "-c", BURN)
        wait_for(lambda: "only the system's" in str(sampler_state(box)), "the load to show")
        stays(lambda: vote(box, "load") is False, "nobody is present", 6)
        box.run("systemctl", "stop", "updates", "backup")

        box.run(
            "systemd-run", "--unit=mine", "--uid=alice", "-p", "PAMName=login", "sh", "-c", BURN
        )
        wait_for(lambda: vote(box, "load"), "a person's computation to count")
        box.run("systemctl", "stop", "mine")

        assert vote(box, "input") is False
        box.shell(KEYS, user="alice")
        box.write("/tmp/editor.py", QUARTER_OF_A_CORE)
        ssh = ("ssh", "-T", "-oStrictHostKeyChecking=no", "127.0.0.1")
        client = box.spawn(*ssh, "python3 /tmp/editor.py", user="alice")
        remote_work = [True, "someone is working over a remote login"]
        wait_for(lambda: sampler_state(box)["signals"]["input"] == remote_work, "the remote work")
        box.run("kill", client)
        wait_for(lambda: vote(box, "input") is False, "the remote user to have left")
