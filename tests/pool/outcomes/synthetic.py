"""Synthetic records of jobs, made by changing the values in real ones."""

import random
import re
from datetime import datetime, timezone
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ownerfactor.base.levels import DAY, HOUR, QUARTER

LOGS = Path(__file__).parent / "logs"
MONDAY = 1_767_571_200  # 2026-01-05, 00:00 UTC
SPREAD = 0.16


class Run(NamedTuple):
    job: int
    start: int
    seconds: int
    code: int | None = None  # VacateReasonCode; None if it finished
    machine: str = "pc"
    chance: float | None = None  # at the match
    submitted: int | None = None  # at its start, unless given


def epoch(run, **more):
    values = {
        "GlobalJobId": f'"ap#{run.job}.0#{MONDAY}"',
        "RemoteHost": f'"slot1_1@{run.machine}"',
        "QDate": run.submitted or run.start,
        "JobCurrentStartDate": run.start,
        "JobCurrentStartExecutingDate": run.start,
        "CumulativeSuspensionTime": 0,
        "EpochWriteDate": run.start + run.seconds,
    }
    if run.code is not None:
        values |= {"VacateReasonCode": run.code, "LastVacateTime": run.start + run.seconds}
    if run.chance is not None:
        values["OwnerMatchChance"] = f'"{run.chance:.15E}"'
    lines = "".join(f"{name} = {value}\n" for name, value in (values | more).items())
    return f"{_other_lines()}{lines}*** EPOCH ClusterId={run.job} ProcId=0\n"


def events(run, zone=timezone.utc, form="%Y-%m-%d %H:%M:%S"):
    """With the code that HTCondor 24.3 adds to an eviction."""
    start, end = (
        f"({run.job:03}.000.000) {datetime.fromtimestamp(time, zone):{form}}"
        for time in (run.start, run.start + run.seconds)
    )
    ending = f"004 {end} Job was evicted. Code {run.code} Subcode 0\n\t(0) CPU times"
    if run.code is None:
        ending = f"005 {end} Job terminated.\n\t(1) Normal termination (return value 0)"
    return (
        f"001 {start} Job executing on host: <127.0.0.1:9618?sock=startd_1>\n"
        f"\tSlotName: slot1_1@{run.machine}\n...\n{ending}\n...\n"
    )


def pool(days, jobs_a_day, machines=300, danger=lambda day: 1.0, seed=0):
    """Jobs that run again until they finish, on machines whose forecasts are right."""
    rng = random.Random(seed)
    for job in range(days * jobs_a_day):
        day = job // jobs_a_day
        start, needed = MONDAY + day * DAY + rng.randrange(DAY), rng.randrange(HOUR // 2, 6 * HOUR)
        submitted = start
        while True:
            machine = rng.randrange(machines)
            risk = round(danger(day) * (1 + machine % 20) / 400, 4)
            rate = rng.gammavariate(1 / SPREAD, SPREAD) * risk / QUARTER
            free = int(rng.expovariate(rate))
            code = None if free >= needed else 1011
            chance = (1 + SPREAD * risk * needed / QUARTER) ** (-1 / SPREAD)
            name = f"pc{machine}.example.org"
            yield Run(job, start, min(free, needed), code, name, chance, submitted)
            if code is None:
                break
            start += free + 60


@cache
def _other_lines():
    """Those of a real epoch that `epoch` does not set."""
    real = (LOGS / "eviction/epoch_history").read_text().partition("*** ")[0]
    ours = "GlobalJobId|QDate|JobStartDate|TotalSus|RemoteHost|JobCurrentStart|CumulativeSus"
    ours += "|Epoch|Vacate|LastVacate|Expected|MachineAttrOwner"
    return re.sub(rf"(?m)^(?:{ours}).*\n", "", real)
