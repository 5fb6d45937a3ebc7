"""`ownerfactor sample`"""

import argparse

from ownerfactor import settings
from ownerfactor.cli.options import add_state_dir, checked
from ownerfactor.sampler.config import read_config
from ownerfactor.sampler.knobs import usable_knobs
from ownerfactor.sampler.service import serve
from ownerfactor.sources.busy_file import BUSY_FILE


def configure(parser: argparse.ArgumentParser) -> None:
    add_state_dir(parser)
    parser.add_argument(
        "--interval",
        type=checked(settings.INTERVAL.parse),
        metavar="S",
        help=f"seconds between samples, 1 to 300 (default: {settings.INTERVAL.knob}, "
        f"else {settings.INTERVAL.default})",
    )
    parser.add_argument(
        "--count", type=checked(settings.whole(1, 10**9)), metavar="N", help="stop after N samples"
    )
    parser.add_argument(
        "--busy-file",
        metavar="F",
        help=f"a file in which this VM's host says whether it is busy (default: {BUSY_FILE.knob})",
    )


def run(args: argparse.Namespace) -> int:
    flags = {
        settings.STATE_DIR.knob: args.state_dir,
        settings.INTERVAL.knob: args.interval,
        BUSY_FILE.knob: args.busy_file,
    }
    overrides = {knob: str(value) for knob, value in flags.items() if value}
    return 0 if serve(lambda: read_config(usable_knobs() | overrides), args.count) else 1
