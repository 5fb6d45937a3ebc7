"""A made-up life for some jobs, written out as each kind of record that HTCondor 25 keeps."""

import json
import random
from collections import Counter
from datetime import datetime, timezone
from typing import NamedTuple
from xml.sax.saxutils import escape

from ownerfactor.base.levels import DAY, HOUR, MINUTE
from tests.pool.outcomes.synthetic import MONDAY

HELD, REMOVED, CHECKPOINTED = 34, 1023, 1025
EVICTIONS = {1011: "StartdPreemptExpression", 1013: "StartdShutdown", 1014: "StartdDraining"}
REASONS = EVICTIONS | {HELD: "JobOutOfResources", REMOVED: "JobRemoved"}
REASONS[CHECKPOINTED] = "SuccessfulCheckpoint"


class Try(NamedTuple):
    start: int
    seconds: int
    code: int | None = None  # None if it finished
    machine: str = "pc1"
    pauses: tuple = ()  # each from and to, in seconds after the start

    @property
    def end(self):
        return self.start + self.seconds

    @property
    def held(self):
        return sum(to - since for since, to in self.pauses)


class Life(NamedTuple):
    number: int
    submitted: int
    tries: list
    saves: bool = False  # with ON_EXIT_OR_EVICT
    access_point: str = "ap1"


def lives(seed, count, access_point="ap1"):
    """Access points use the same numbers, machines and hours."""
    rng = random.Random(f"{seed} {access_point}")
    for number in range(1, count + 1):
        now = submitted = MONDAY - 6 * DAY + rng.randrange(3 * DAY)  # so some see in the New Year
        saves = rng.random() < 0.2
        cuts = [*EVICTIONS] if saves else [*EVICTIONS, HELD, CHECKPOINTED]
        tries = []
        for code in [
            *rng.choices(cuts, k=rng.choice([0, 0, 1, 2, 5])),
            rng.choice([None] * 4 + [REMOVED]),
        ]:
            now += rng.choice([0, 1, MINUTE, 5 * HOUR])
            seconds = rng.randrange(HOUR, 9 * HOUR)
            pauses = [(600, 600 + rng.randrange(1, 1500))] if rng.random() < 0.4 else []
            if code == 1011:
                pauses.append((seconds - 600, seconds))
            elif code not in (None, CHECKPOINTED):
                pauses = []
            tries.append(Try(now, seconds, code, f"pc{rng.randrange(3)}", tuple(pauses)))
            now += seconds
        yield Life(number, submitted, tries, saves, access_point)


def epochs(life):
    for index, one in enumerate(life.tries):
        ad = _during(life, index) | _suspensions(life.tries[: index + 1])
        yield ad | {"JobCurrentStartExecutingDate": one.start, "EpochWriteDate": one.end}


def startd_history(life):
    for index, one in enumerate(life.tries):
        ad = _during(life, index) | _suspensions(life.tries[:index])
        ad |= {"JobStatus": 4, "CompletionDate": one.end, "RemoteWallClockTime": one.seconds}
        ad |= {"BadputCausedByPreemption": one.code == 1011, "ExitBySignal": False, "ExitCode": 0}
        if one.code in (HELD, REMOVED):
            ad["VacateReasonCode"] = 1009
        elif one.code == CHECKPOINTED:
            del ad["VacateReasonCode"]
            ad |= {"ExitCode": 85, "SuccessCheckpointExitCode": 85}
        yield ad


def history(life):
    *_, last = tries = life.tries
    ad = _during(life, len(tries) - 1) | _suspensions(tries)
    kept = [one for one in tries if one.code in (None, CHECKPOINTED)]
    if len(tries) > 1:
        ad["JobLastStartDate"] = tries[-2].start
    yield ad | {
        "LastRemoteHost": ad["RemoteHost"],
        "JobStatus": 3 if last.code else 4,
        "CompletionDate": 0 if last.code else last.end,
        "EnteredCurrentStatus": last.end,
        "RemoteWallClockTime": float(sum(one.seconds for one in tries)),
        "CommittedTime": sum(one.seconds for one in kept),
        "CommittedSuspensionTime": sum(one.held for one in kept),
        "NumJobCompletions": int(not last.code),
        "NumHolds": sum(one.code == HELD for one in tries),
        "NumVacatesByReason": dict(Counter(REASONS[one.code] for one in tries if one.code)),
    }


def event_log(life):
    """Each is a time, an event's number, its attributes, and its text."""
    host = f"<192.0.2.1:9618?alias={life.access_point}.example.org&sock=schedd_1>"
    yield life.submitted, 0, {"SubmitHost": host}, f"Job submitted from host: {host}"
    for one in life.tries:
        host, slot = "<192.0.2.2:9618?sock=startd_1>", f"slot1_1@{one.machine}"
        text = f"Job executing on host: {host}\n\tSlotName: {slot}"
        yield one.start, 1, {"ExecuteHost": host, "SlotName": slot}, text
        for since, to in one.pauses:
            yield one.start + since, 10, {}, "Job was suspended."
            yield one.start + to, 11, {}, "Job was unsuspended."
        if life.saves and one.code in EVICTIONS:
            yield one.end, 40, {"Type": 5}, "Started transferring output files"
            yield one.end, 40, {"Type": 6}, "Finished transferring output files"
        if one.code is None:
            yield one.end, 5, {}, "Job terminated.\n\t(1) Normal termination (return value 0)"
        else:
            text = f"Job was evicted. Code {one.code} Subcode 0\n\t(0) CPU times"
            yield one.end, 4, {"ReasonCode": one.code}, text
        if one.code == HELD:
            yield one.end, 12, {"HoldReasonCode": HELD}, "Job was held.\n\tWhy\n\tCode 34 Subcode 0"
        elif one.code == REMOVED:
            yield one.end, 9, {}, "Job was aborted."


def written(kind, jobs, form="text"):
    """One piece of text for each record, in the order in which HTCondor would write them."""
    if kind is not event_log:
        return [_AD_FORMS[form](ad) for life in jobs for ad in kind(life)]
    events = sorted(((life.number, *e) for life in jobs for e in kind(life)), key=lambda e: e[1])
    return [_event(form, *event) for event in events]


def _event(form, job, time, number, ad, text):
    moment = datetime.fromtimestamp(time, timezone.utc)
    if form in ("text", "no year"):
        day = f"{moment:%Y-%m-%d}" if form == "text" else f"{moment:%m/%d}"
        return f"{number:03} ({job:03}.000.000) {day} {moment:%H:%M:%S} {text}\n...\n"
    ad = ad | {"EventTypeNumber": number, "EventTime": f"{moment:%Y-%m-%dT%H:%M:%S}.250"}
    return _AD_FORMS[form](ad | {"Cluster": job, "Proc": 0, "Subproc": 0})


def _during(life, index):
    one = life.tries[index]
    ad = {
        "ClusterId": life.number,
        "ProcId": 0,
        "Owner": "alice",
        "GlobalJobId": f"{life.access_point}.example.org#{life.number}.0#{life.submitted}",
        "JobUniverse": 5,
        "QDate": life.submitted,
        "NumJobStarts": index + 1,
        "JobStartDate": life.tries[0].start,
        "JobCurrentStartDate": one.start,
        "RemoteHost": f"slot1_1@{one.machine}",
        "WhenToTransferOutput": "ON_EXIT_OR_EVICT" if life.saves else "ON_EXIT",
    }
    if one.code:
        ad |= {"VacateReasonCode": one.code, "LastVacateTime": one.end}
    if life.saves and one.code in EVICTIONS:
        ad["SpooledOutputFiles"] = "state"
    return ad


def _suspensions(tries):
    return {
        "TotalSuspensions": sum(len(one.pauses) for one in tries),
        "CumulativeSuspensionTime": sum(one.held for one in tries),
    }


def _classad(value):
    if isinstance(value, dict):
        return f"[ {'; '.join(f'{name} = {count}' for name, count in value.items())} ]"
    return json.dumps(value)


def _lines(ad):
    return "".join(
        f"{name} = {_classad(value)}\n" for name, value in sorted(ad.items(), key=_lower)
    )


def _lower(item):
    return item[0].lower()


def _xml(value):
    if isinstance(value, dict):
        return "<c>\n" + "".join(f'<a n="{n}">{_xml(v)}</a>\n' for n, v in value.items()) + "</c>\n"
    if isinstance(value, bool):
        return f'<b v="{"t" if value else "f"}"/>'
    tag = {int: "i", float: "r", str: "s"}[type(value)]
    return f"<{tag}>{escape(str(value))}</{tag}>"


_AD_FORMS = {
    "text": lambda ad: f"{_lines(ad)}*** {'EPOCH' if 'EpochWriteDate' in ad else 'Offset = 0'} \n",
    "long": lambda ad: f"{_lines(ad)}\n",
    "joined": _lines,
    "json": lambda ad: json.dumps(ad, indent=2) + "\n",
    "xml": _xml,
}
