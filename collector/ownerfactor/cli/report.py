"""`ownerfactor report`"""

import argparse
import os
import socket
import time
from pathlib import Path

from ownerfactor.cli.options import add_state_dir, checked, state_dir
from ownerfactor.cli.outputs import add_mode, write_private
from ownerfactor.errors import OwnerFactorError
from ownerfactor.intervals.zones import parse_zone
from ownerfactor.report.machine import describe
from ownerfactor.report.pages import machine_page
from ownerfactor.report.window import parse_moment
from ownerfactor.words import one_line


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FILE", help="the HTML file to write"
    )
    parser.add_argument(
        "--at",
        metavar="TIME",
        help="report as of this time, in Unix seconds or ISO 8601 "
        "(default: now, or the last record if that is over a week old)",
    )
    parser.add_argument(
        "--title", metavar="TEXT", help="what to call this machine (default: its host name)"
    )
    parser.add_argument(
        "--timezone",
        type=checked(parse_zone),
        metavar="ZONE",
        help="where the owner lives, such as America/Los_Angeles (default: this machine's zone)",
    )
    add_mode(parser)
    add_state_dir(parser)
    parser.set_defaults(refuse=parser.error)


def run(args: argparse.Namespace) -> int:
    if args.timezone:
        # rrdgraph and the forecast both go by the process's zone.
        os.environ["TZ"] = args.timezone.key
        time.tzset()
    try:
        at = None if args.at is None else parse_moment(args.at)  # in that zone
    except ValueError as wanted:
        args.refuse(f"argument --at: {args.at!r} is not {wanted}")
    # The usual directory may be yet to come, and the page then says how to start.
    if args.state_dir and not state_dir(args).is_dir():
        raise OwnerFactorError(f"there is no directory {args.state_dir}; check --state-dir")
    page = machine_page(one_line(args.title or socket.gethostname()), describe(state_dir(args), at))
    write_private(args.output, page.encode(), args.mode)
    return 0
