"""`ownerfactor report`"""

import argparse
import socket
from pathlib import Path

from ownerfactor.cli.options import add_state_dir, checked, state_dir
from ownerfactor.files import write_atomically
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
        type=checked(parse_moment),
        metavar="TIME",
        help="report as of this time, in Unix seconds or ISO 8601 "
        "(default: now, or the last record if that is over a week old)",
    )
    parser.add_argument(
        "--title", metavar="TEXT", help="what to call this machine (default: its host name)"
    )
    add_state_dir(parser)


def run(args: argparse.Namespace) -> int:
    name = one_line(args.title or socket.gethostname())
    write_atomically(args.output, machine_page(name, describe(state_dir(args), args.at)).encode())
    return 0
