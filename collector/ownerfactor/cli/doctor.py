"""`ownerfactor doctor`: running every place's checks, and printing what they find."""

import argparse
import json
import os
from collections.abc import Iterator
from pathlib import Path

from ownerfactor.admin.checks import Check, Finding, Host
from ownerfactor.base import settings
from ownerfactor.base.errors import OwnerFactorError, ProgramError
from ownerfactor.base.words import printable
from ownerfactor.condor.knobs import read_knobs, read_origins
from ownerfactor.desktop.options import add_state_dir
from ownerfactor.desktop.setup import checks as desktop
from ownerfactor.pool import checks as pool
from ownerfactor.submit import checks as submit

FAILED, INCOMPLETE = 1, 3  # argparse has 2


CHECKS = desktop.CHECKS | pool.NEGOTIATOR_CHECKS | submit.CHECKS | pool.MACHINE_CHECKS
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
    for name, check in CHECKS.items():
        reason = check.exemption(host)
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
    """The check's finding, or `unknown` if it raises, so that the other checks still run."""
    try:
        return check.run(host)
    except (OwnerFactorError, OSError, ModuleNotFoundError) as error:
        closed = any(isinstance(cause, PermissionError) for cause in (error, error.__context__))
        if closed and os.geteuid() != 0:
            return Finding("unknown", "it is closed to this user", "run this with sudo")
        return Finding("unknown", str(error), "mend that, and run this again")
