"""Checks that the cron's values get to the startd, and from there to the collector."""

import os
from pathlib import Path

from ownerfactor.admin import account
from ownerfactor.admin.checks import Finding, Host
from ownerfactor.base import settings
from ownerfactor.base.errors import ProgramError
from ownerfactor.base.levels import MINUTE
from ownerfactor.condor.classad import quote
from ownerfactor.condor.collector import evaluate, number
from ownerfactor.condor.version import CRON_NOT_PUSHED, installed_version
from ownerfactor.desktop.ad.lease import LEASE
from ownerfactor.desktop.ad.live import live_cron_files
from ownerfactor.desktop.setup.dropin import CRON_JOB, GRANT
from ownerfactor.desktop.setup.execute import (
    SETUP_EXECUTE,
    has_cron,
    is_dedicated,
)
from ownerfactor.desktop.sources.startd import TIMEOUT, read_address

_DEDICATED = Finding("skip", "this machine advertises a fixed OwnerFactor")
_NO_CRON = Finding("skip", "no cron is registered")
_EXECUTABLE = f"STARTD_CRON_{CRON_JOB}_EXECUTABLE".upper()
_RESTART_CRON = "sudo condor_reconfig; if that does not help, look for ownerfactor in StartLog"


def cron_registered(host: Host) -> Finding:
    if is_dedicated(host):
        return _DEDICATED
    if has_cron(host) and host.knobs.get(_EXECUTABLE):
        return Finding("ok", "the startd's cron list has ownerfactor")
    if host.knobs.get(_EXECUTABLE):
        return Finding(
            "fail",
            "STARTD_CRON_JOBLIST leaves ownerfactor out",
            f"begin its value with $(STARTD_CRON_JOBLIST) {host.place_of('STARTD_CRON_JOBLIST')}",
        )
    return Finding("fail", "the startd has no ownerfactor cron", SETUP_EXECUTE)


def cron_runs(host: Host) -> Finding:
    if not (has_cron(host) and (program := host.knobs.get(_EXECUTABLE))):
        return _NO_CRON
    fix = f"install ownerfactor and its Python where every user can read them; {SETUP_EXECUTE}"
    if not os.path.exists(program) and os.access(Path(program).parent, os.X_OK):
        return Finding("fail", f"there is no {program}", fix)
    if os.geteuid() != 0:
        return Finding("unknown", f"only root can try it as {account.USER}", "run this with sudo")
    commands = {program: (program, "--help")}
    if script := host.knobs.get("OWNERFACTORLIVESCRIPT"):
        commands |= {script: ("cat", script)}
    for path, command in commands.items():
        if complaint := account.failure_as_condor(*command):
            return Finding("fail", f"the user {account.USER} cannot run {path}: {complaint}", fix)
    return Finding("ok", f"the user {account.USER} can run {program}")


def startd_ad(host: Host) -> Finding:
    if "STARTD" not in host.listed("DAEMON_LIST"):
        return Finding("skip", "the startds here have names of their own; see collector-ad")
    live_name = "OwnerVisible" if settings.PRIVATE.read(host.knobs) else "OwnerLoad"
    columns = (
        "OwnerFactor",
        "OwnerFactorStatus",
        "OwnerFactorReason",
        "MyCurrentTime - OwnerCronTime",
        f"unparse({live_name})",
        live_name,
    )
    try:
        address = read_address(host.knobs.get("STARTD_ADDRESS_FILE", ""))
        slots = list(evaluate(columns, ["-direct", address], TIMEOUT))
    except ProgramError as error:
        return Finding("fail", str(error), "start HTCondor, or see why it stopped in StartLog")
    if not slots:
        return Finding("fail", "the startd has no slots", "see why in StartLog")
    factor, status, reason, age, live_text, live = slots[0]
    if number(factor) is None:
        fix = _RESTART_CRON if has_cron(host) or is_dedicated(host) else SETUP_EXECUTE
        return Finding("fail", "the startd's ad has no OwnerFactor", fix)
    if status in ("stale", "error"):
        return Finding(
            "fail",
            f"the startd's ad says {status}: {reason}",
            "mend what the checks above find; the cron's next run clears this",
        )
    lease = 0 if host.knobs.get(settings.CRON_PERIOD.knob) else LEASE
    if (number(age) or 0) > lease + MINUTE + 2 * settings.CRON_PERIOD.read(host.knobs):
        return Finding("fail", f"the cron's values in the ad are {age} s old", _RESTART_CRON)
    has_expired = live_text.startswith("ifThenElse") and live == "undefined"
    if has_cron(host) and (has_expired or not live_text):
        return Finding(
            "fail",
            "the startd's ad has no current OwnerPresent or other live values",
            f"start the sampler if it is down, or else: {SETUP_EXECUTE}",
        )
    return Finding("ok", f"the startd's ad has OwnerFactor = {factor}")


def live_push(host: Host) -> Finding:
    if not has_cron(host):
        return _NO_CRON
    if not CRON_NOT_PUSHED.fixed_in(installed_version()):
        return Finding("ok", "this HTCondor sends live values to the collector by itself")
    files = map(Path, live_cron_files(host.knobs, "refusal"))
    outcomes = [file.read_text(errors="replace") for file in files]
    if refusal := " ".join(" ".join(outcomes).split())[:300]:
        return Finding(
            "fail",
            f"the startd refuses the live cron, so the pool hears of the owner late: {refusal}",
            f"run {SETUP_EXECUTE}, and see that no DENY_WRITE or later line undoes: {GRANT}",
        )
    if not outcomes:
        return Finding("skip", "the live cron has had nothing to send yet")
    return Finding("ok", "the startd sends live values to the collector at once")


def collector_ad(host: Host) -> Finding:
    name = host.knobs.get("FULL_HOSTNAME", "")
    try:
        slots = list(evaluate(["OwnerFactor"], ["-constraint", f"Machine == {quote(name)}"], 10))
    except ProgramError as error:
        return Finding("fail", str(error), "check CONDOR_HOST, and that the collector is running")
    if not slots:
        return Finding(
            "fail",
            f"the collector has no slot of {name}",
            "start HTCondor, or see in StartLog why the collector refuses its updates",
        )
    if lacking := sum(number(factor) is None for (factor,) in slots):
        return Finding(
            # Just after setup, the collector only lags. If more is wrong, startd-ad fails.
            "warn" if "STARTD" in host.listed("DAEMON_LIST") else "fail",
            f"in the collector, {lacking} of this machine's {len(slots)} slots lack OwnerFactor",
            "if startd-ad is ok, wait for the next update, or hurry it with: sudo condor_reconfig",
        )
    return Finding("ok", "the collector has this machine's OwnerFactor")
