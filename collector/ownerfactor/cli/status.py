"""`ownerfactor status`"""

import argparse
import json
from pathlib import Path

from ownerfactor import settings
from ownerfactor.attributes.status import machine_status
from ownerfactor.cli.options import add_state_dir
from ownerfactor.condor.knobs import read_knobs
from ownerfactor.history.directory import refuse_if_closed
from ownerfactor.report.status import status_json, status_text


def configure(parser: argparse.ArgumentParser) -> None:
    add_state_dir(parser)
    parser.add_argument("--json", action="store_true", help="print JSON, for programs")


def run(args: argparse.Namespace) -> int:
    knobs = read_knobs()
    state_dir = Path(args.state_dir or settings.STATE_DIR.read(knobs))
    if not args.json:
        refuse_if_closed(state_dir)
    found = machine_status(state_dir, settings.update_interval(knobs))
    print(json.dumps(status_json(found), indent=2) if args.json else status_text(found))
    return 1 if found.attributes["OwnerFactorStatus"] == "error" else 0
