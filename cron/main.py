"""`ownerfactor-cron`: print this machine's ad for the startd."""

import argparse
import os
from functools import partial
from pathlib import Path
from typing import NoReturn

from ownerfactor import settings
from ownerfactor.attributes.assess import CRON_PERIOD, assess
from ownerfactor.attributes.long_term import NEUTRAL
from ownerfactor.condor.classad import Value, render
from ownerfactor.errors import OwnerFactorError


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ownerfactor-cron",
        description="read the history and print the machine ad",
        formatter_class=partial(argparse.HelpFormatter, width=80),  # spares importing shutil
    )
    parser.add_argument(
        "--state-dir",
        metavar="DIR",
        help=f"where the history is (default: {settings.STATE_DIR.knob}, "
        f"else {settings.STATE_DIR.default})",
    )
    parser.add_argument(
        "--at", type=int, metavar="UNIXTIME", help="the ad at that time, from nothing later"
    )
    parser.add_argument(
        "--update-interval",
        metavar="S",
        help="how often the startd updates the collector (default: UPDATE_INTERVAL)",
    )
    parser.add_argument(
        "--period",
        type=int,
        default=CRON_PERIOD,
        metavar="S",
        help="how often the startd runs this; a forecast lasts 3 periods and an update interval "
        "(default: %(default)s)",
    )
    return parser


def main() -> NoReturn:
    print(render(_values(build_parser().parse_args())), end="", flush=True)
    os._exit(0)  # Python would otherwise spend a sixth of the run tidying up


def _values(args: argparse.Namespace) -> dict[str, Value]:
    flags = {settings.STATE_DIR.knob: args.state_dir, "UPDATE_INTERVAL": args.update_interval}
    knobs = {knob: text for knob, text in flags.items() if text}
    if len(knobs) < len(flags):  # the drop-in gives both, which saves running a program
        from ownerfactor.condor.knobs import read_knobs

        try:
            knobs = read_knobs() | knobs
        except OwnerFactorError as error:
            if not args.state_dir:
                health = {"OwnerFactorStatus": "error", "OwnerFactorReason": str(error)}
                return {"OwnerFactor": NEUTRAL, **health}
    state_dir = Path(settings.STATE_DIR.read(knobs))
    return assess(state_dir, args.at, settings.update_interval(knobs), args.period)
