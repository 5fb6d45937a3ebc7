"""`ownerfactor pool` against `condor_status`, on 10,000 synthetic ads in a real collector.

As root, from the top of the checkout: python -m benchmarks.pool
"""

import random
import statistics
import subprocess
import time

from ownerfactor.condor.classad import Expiring, render
from ownerfactor.desktop.ad.chances import FREE_CHANCE, chances_by_length, chances_for_job
from tests.sandbox import Pool, Sandbox, wait_for

ADS = 10_000
ROUNDS = 9
# Every attribute that condor.collector's query refers to.
ATTRIBUTES = """
    Machine Name State Start Offline SlotID PartitionableSlot Cpus TotalSlotCpus Memory OpSys
    TotalLoadAvg TotalVirtualMemory DetectedMemory LastHeardFrom MyCurrentTime OwnerFactor
    OwnerFactorStatus OwnerFreeChance OwnerPresent OwnerLoad OwnerLentCpus OwnerSampleTime
    OwnerUpdateInterval OwnerFreeChance4h OwnerFreeChance8h
"""
PEER = "condor_status -af"
COMMANDS = {
    PEER: ("condor_status", "-af", *ATTRIBUTES.split()),
    "ownerfactor pool": ("ownerfactor", "pool", "--hours", "6", "--timeout", "100"),
    "ownerfactor pool --json": (
        "ownerfactor",
        "pool",
        "--hours",
        "6",
        "--timeout",
        "100",
        "--json",
    ),
}


def machine_ads(real_ad, number, slots, rng):
    """A real startd's ad under another name, with the attributes of a made-up history."""
    now = int(time.time())
    chances = {FREE_CHANCE: sorted((rng.randrange(11) / 10 for _ in range(4)), reverse=True)}
    until = now + 3600 + rng.randrange(300)
    machine = f"desk-{number}.example.org"
    own = {
        **chances_by_length(chances, until, taken=False),
        **chances_for_job(chances, taken=False),
        "Machine": machine,
        "TotalLoadAvg": round(rng.random(), 2),
        "OwnerFactor": round(rng.random(), 6),
        "OwnerFactorStatus": "ok",
        "OwnerPresent": Expiring(rng.random() < 0.3, until),
        "OwnerLoad": Expiring(round(rng.random(), 3), until),
        "OwnerSampleTime": now - rng.randrange(300),
        "OwnerUpdateInterval": 300,
        "PartitionableSlot": slots == 1,
    }
    for slot in range(1, slots + 1):
        yield real_ad + render(own | {"Name": f"slot{slot}@{machine}", "SlotID": slot})


def fill(pool, slots):
    box, rng = pool.box, random.Random(1)
    real_ad = box.run("condor_status", "-long").rstrip() + "\n"
    box.run("condor_off", "-fast", "-startd")
    wait_for(lambda: not pool.ads("Name"), "the real startd to leave")
    ads = (ad for n in range(ADS // slots) for ad in machine_ads(real_ad, n, slots, rng))
    box.write("/root/ads", "\n".join(ads))
    box.run("condor_advertise", "-tcp", "-multiple", "UPDATE_STARTD_AD", "/root/ads")
    wait_for(lambda: len(pool.ads("Cpus")) == ADS, "the ads to arrive")


def seconds(box, command):
    started = time.perf_counter()
    subprocess.run(box.command(*command, user="alice"), stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def main():
    for slots in (1, 4):
        with Sandbox() as box:
            pool = Pool(box)
            pool.configure("NEGOTIATOR_INTERVAL = 3600")
            pool.start()
            fill(pool, slots)
            rounds = [
                {name: seconds(box, command) for name, command in COMMANDS.items()}
                for _ in range(ROUNDS)
            ]
        print(f"{ADS // slots:,} machines, {ADS:,} slots: medians of {ROUNDS} rounds")
        for name in COMMANDS:
            wall = statistics.median(times[name] for times in rounds)
            ratio = statistics.median(times[name] / times[PEER] for times in rounds)
            print(f"  {name:24} {wall:5.2f} s  {ratio:.2f} x")


if __name__ == "__main__":
    main()
