"""`ownerfactor doctor`."""

import argparse
import json

from ownerfactor.cli.options import add_state_dir
from ownerfactor.doctor.examine import CHECKS, examine, exit_status
from ownerfactor.words import printable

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
