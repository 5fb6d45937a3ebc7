"""`ownerfactor doctor`: which checks there are, where each applies, and running them."""

import argparse
import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from ownerfactor.admin.checks import Finding, Host
from ownerfactor.base import settings
from ownerfactor.base.errors import OwnerFactorError, ProgramError
from ownerfactor.base.words import printable
from ownerfactor.condor.knobs import read_knobs, read_origins
from ownerfactor.desktop.options import add_state_dir
from ownerfactor.desktop.setup import (
    checks_config,
    checks_cron,
    checks_history,
    checks_sampler,
    checks_stay,
)
from ownerfactor.pool import checks as checks_machines
from ownerfactor.pool import checks as checks_pool
from ownerfactor.submit import checks as checks_submit

Check = Callable[[Host], Finding]

FAILED, INCOMPLETE = 1, 3  # argparse has 2


def _needs_condor(host: Host) -> str | None:
    return None if host.knobs else "needs HTCondor"


def _needs_startd(host: Host) -> str | None:
    return _needs_condor(host) or (None if host.is_execute else "no startd runs here")


def _needs_manager(host: Host) -> str | None:
    return _needs_condor(host) or (None if host.is_manager else "this is not the central manager")


def _needs_sampler(host: Host) -> str | None:
    if not host.knobs or host.state_dir != Path(settings.STATE_DIR.read(host.knobs)).absolute():
        return None
    return (
        "this machine advertises a fixed OwnerFactor" if host.is_dedicated else _needs_startd(host)
    )


# Causes come before their effects. The second function says why a check does not apply.
CHECKS: dict[str, tuple[Check, Callable[[Host], str | None]]] = {
    "version": (checks_config.version, _needs_condor),
    "knobs": (checks_config.knobs, _needs_startd),
    "permissions": (checks_history.permissions, _needs_sampler),
    "sampler": (checks_sampler.sampler, _needs_sampler),
    "input": (checks_sampler.input_signal, _needs_sampler),
    "load": (checks_sampler.load_signal, _needs_sampler),
    "busy-file": (checks_sampler.busy_signal, _needs_sampler),
    "history": (checks_history.soundness, _needs_sampler),
    "history-length": (checks_history.length, _needs_sampler),
    "cron": (checks_cron.cron_registered, _needs_startd),
    "cron-runs": (checks_cron.cron_runs, _needs_startd),
    "startd-ad": (checks_cron.startd_ad, _needs_startd),
    "live-push": (checks_cron.live_push, _needs_startd),
    "collector-ad": (checks_cron.collector_ad, _needs_startd),
    "machine-rank": (checks_config.machine_rank, _needs_startd),
    "keep-suspended": (checks_stay.keep_suspended, checks_stay.needs_option),
    "negotiator": (checks_pool.negotiator, _needs_condor),
    "submission": (checks_submit.submission, checks_submit.needs_setup_submit),
    "job-lengths": (checks_submit.job_lengths, checks_submit.needs_setup_submit),
    "waiting-jobs": (checks_submit.waiting_jobs, checks_submit.needs_schedd),
    "machines": (checks_machines.machines, _needs_manager),
}


def examine(state_dir: str | None) -> Iterator[tuple[str, Finding]]:
    try:
        knobs, origins = read_knobs(), read_origins()
    except ProgramError as error:
        # Without the configuration we do not even know where the history is.
        yield "htcondor", Finding("fail", str(error), "mend HTCondor's configuration")
        yield from ((name, Finding("skip", "needs HTCondor's configuration")) for name in CHECKS)
        return
    host = Host(knobs, origins, Path(state_dir or settings.STATE_DIR.read(knobs)).absolute())
    yield "htcondor", _roles(host)
    for name, (check, exemption) in CHECKS.items():
        reason = exemption(host)
        yield name, Finding("skip", reason) if reason else _attempt(check, host)


def exit_status(findings: list[Finding]) -> int:
    verdicts = {finding.verdict for finding in findings}
    return FAILED if "fail" in verdicts else INCOMPLETE if "unknown" in verdicts else 0


def _roles(host: Host) -> Finding:
    if not host.knobs:
        fix = "install it, or put condor_config_val on PATH"
        return Finding("warn", "HTCondor is not installed, so nothing is advertised", fix)
    roles = {"the central manager": host.is_manager, "an execute machine": host.is_execute}
    held = " and ".join(role for role, has in roles.items() if has)
    return Finding("ok", f"this is {held or 'neither ' + ' nor '.join(roles)}")


def _attempt(check: Check, host: Host) -> Finding:
    """A check that cannot be made costs no other."""
    try:
        return check(host)
    except (OwnerFactorError, OSError, ModuleNotFoundError) as error:
        closed = isinstance(error, PermissionError) or isinstance(
            error.__context__, PermissionError
        )
        if closed and os.geteuid() != 0:
            return Finding("unknown", "it is closed to this user", "run this with sudo")
        return Finding("unknown", str(error), "mend that, and run this again")


_NAME_WIDTH = max(map(len, CHECKS))


def configure(parser: argparse.ArgumentParser) -> None:
    add_state_dir(parser)
    parser.add_argument("--json", action="store_true", help="print JSON in place of the lines")
    parser.epilog = (
        "Exit status: 0 if no check fails, even with warnings; 1 if one fails; 3 if none fails "
        "but one could not be made, as without root."
    )


def run(args: argparse.Namespace) -> int:
    findings = {}
    for name, finding in examine(args.state_dir):
        findings[name] = finding
        if not args.json:
            verdict = "FAIL" if finding.verdict == "fail" else finding.verdict
            fix = f". Fix: {finding.fix}" if finding.fix else ""
            line = f"{verdict:7}  {name:{_NAME_WIDTH}}  {finding.detail.rstrip('.')}{fix}"
            print(printable(line), flush=True)
    if args.json:
        checks = [{"name": name, **finding._asdict()} for name, finding in findings.items()]
        print(json.dumps({"checks": checks}, indent=2))
    return exit_status(list(findings.values()))
