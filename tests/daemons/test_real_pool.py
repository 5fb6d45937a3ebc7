"""The README's steps and nothing else: separate hosts, stock security and intervals, a desktop."""

import time

from tests.daemons.steps import STATE_DIR, recorded, samplers
from tests.sandbox import desktops, wait_for
from tests.sandbox.desktops import Desktop

MINUTES = 60


def test_the_pool_hears_of_the_owner_and_sends_the_next_job_elsewhere(network):
    manager, submit = network.manager, network.submit
    a = network.add_desktop("a", booted=True, packages=desktops.PACKAGES["sway"])
    b = network.add_desktop("b", booted=True)
    network.start()
    for host in (a, b):
        said = host.box.run("ownerfactor", "setup", "execute")
        assert ("it grants:\n  ALLOW_WRITE_STARTD" in said) == (host.box.htcondor == "stable")
    manager.box.run("ownerfactor", "setup", "manager")

    def presence():
        ads = manager.ads(
            "Machine", "OwnerPresent", options=["-constraint", "DynamicSlot =!= true"]
        )
        return [ad["OwnerPresent"] for ad in sorted(ads, key=lambda ad: ad["Machine"])]

    def sampled_an_owner():
        return "true" in a.box.run("grep", "OwnerPresent", f"{STATE_DIR}/live.ad")

    wait_for(lambda: presence() == [False, False], "both to be free", 3 * MINUTES)
    desktops.prepare(a.box, "sway")
    desktop = Desktop(a.box, "sway")
    typist = desktop.start_typing()
    wait_for(sampled_an_owner, "the next sample", 3 * MINUTES)
    sampled = time.monotonic()
    # Without a push, this takes until the startd's own update, minutes from now.
    wait_for(lambda: presence() == [True, False], "the collector to hear", 30)
    print(f"The collector heard after {time.monotonic() - sampled:.1f} s")
    wait_for(lambda: recorded(a.box)["owner"] > 0, "owner time in the history")

    (job,) = submit.submit()
    wait_for(lambda: submit.state(job) == "running", "the job to start", 3 * MINUTES)
    assert submit.startd_of(job) == "b.pool.test"
    assert "FAIL" not in a.box.attempt("ownerfactor", "doctor").stdout

    a.box.run("kill", typist)
    desktop.log_out()
    free = recorded(a.box)["free"]
    wait_for(lambda: presence() == [False, False], "the owner to have left", 3 * MINUTES)
    wait_for(lambda: recorded(a.box)["free"] > free, "free time in the history")


def test_the_grant_is_for_condor_alone_and_doctor_sees_a_denial(network):
    a = network.add_desktop("a", htcondor="stable")  # Current HTCondor needs no grant.
    a.box.run("ownerfactor", "setup", "execute", "--interval=1")
    network.start()

    def verdict():
        lines = a.box.attempt("ownerfactor", "doctor").stdout.splitlines()
        return next(line.split()[0] for line in lines if line.split()[1] == "live-push")

    wait_for(lambda: verdict() == "ok", "a push to be taken")
    assert a.box.attempt("condor_update_machine_ad", input="X = 1\n", user="alice").returncode
    a.configure("ALLOW_WRITE_STARTD = $(ALLOW_WRITE)", name="zzz-site.conf")
    a.reconfig()
    a.box.run("kill", *samplers(a.box))  # Its successor has news to push.
    wait_for(lambda: verdict() == "FAIL", "doctor to see the denial")
