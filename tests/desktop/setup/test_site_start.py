"""Whatever our policies add, a job that the site's START refuses stays refused."""

import random

import pytest

from tests.desktop.setup.test_expressions import EVERYTHING, JOB, evaluate

NOT_BANNED = '(TARGET.Project =!= "banned")'
SITES = (
    f"START = {NOT_BANNED}",
    f"START = TARGET.Project =?= undefined || {NOT_BANNED}",
    f"use POLICY:DESKTOP\nSTART = ($(START)) && {NOT_BANNED}",
    f"use POLICY:DESKTOP\nCpuIdle = ($(CpuIdle) && {NOT_BANNED})",
)
STATES = {
    "KeyboardIdle": (-1, 0, 9999, 9999),
    "DynamicSlot": (True, False),
    "State": ("Unclaimed", "Owner"),
    "OwnerFreeChance": (0.1, 1.0, 1.0, 1.0),
    "OwnerLoad": (0.0, 0.0, 0.0, 20.0),
    "OwnerHostBusy": (False, False, False, True),
    "OwnerSpareCpus": (6,),
    "SlotID": (1, 2),
}


@pytest.mark.parametrize("site", SITES)
def test_no_policy_accepts_what_the_site_refuses(configured, site):
    rng, started = random.Random(site), 0
    for options in ((), EVERYTHING, ("--yield-load=4",), ("--day-cpus=4", "--evict-surplus")):
        knobs = configured("execute", *options, site=site)
        for _ in range(50):
            state = {name: rng.choice(values) for name, values in STATES.items()}
            assert evaluate(knobs, "START", JOB | {"Project": "banned"}, **state) is not True, state
            started += evaluate(knobs, "START", JOB | {"Project": "fine"}, **state) is True
    assert started > 20
