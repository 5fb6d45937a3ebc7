"""`ownerfactor graph`: draw one of the graphs into a file."""

import argparse
import os
import socket
import sys
import time
from pathlib import Path

from ownerfactor.base import words
from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.levels import WEEK
from ownerfactor.base.options import add_mode, checked, write_private
from ownerfactor.desktop.history.reader import read_history
from ownerfactor.desktop.options import add_state_dir, existing_state_dir
from ownerfactor.desktop.views.graphs import GRAPHS
from ownerfactor.desktop.views.picture import FORMATS, Look, Picture
from ownerfactor.desktop.views.window import Window, latest, parse_past_time, window_length


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name",
        nargs="?",
        choices=GRAPHS,
        default="overview",
        metavar="NAME",
        help=f"one of {', '.join(GRAPHS)} (default: overview, of owner load and slot states)",
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="a file ending in .png, .svg or .pdf"
    )
    parser.add_argument(
        "--last",
        type=checked(window_length),
        metavar="LENGTH",
        help="the range, such as 1h, 7d or 2y (default: the last 7 days that were recorded)",
    )
    parser.add_argument(
        "--at",
        type=checked(parse_past_time),
        metavar="TIME",
        help="where the range ends, in Unix seconds or ISO 8601 (default: now)",
    )
    parser.add_argument(
        "--title", metavar="TEXT", help="what to call this machine (default: its host name)"
    )
    parser.add_argument(
        "--print-command",
        action="store_true",
        help="draw nothing, but print an `rrdtool graph` line that uses the live archive",
    )
    add_mode(parser)
    add_state_dir(parser)


def run(args: argparse.Namespace) -> int:
    if args.print_command and args.at:
        raise OwnerFactorError("a printed command always draws up to now; leave out --at")
    if not args.output and not args.print_command:
        raise OwnerFactorError("name the picture's file, as in -o week.png")
    output = args.output or Path(f"{args.name}.png")
    look = Look(args.title or socket.gethostname(), format=output.suffix[1:].upper())
    if look.format not in FORMATS:
        raise OwnerFactorError(f"{output} must end in .png, .svg or .pdf")

    now = args.at or int(time.time())
    with read_history(existing_state_dir(args)) as whole:
        history = whole.until(now) if args.at else whole
        if args.last or args.at or args.print_command:
            window = Window(now - (args.last or WEEK), now)
        else:
            window = latest(history, now)
        picture = Picture(GRAPHS[args.name](history, window), window, look)
        data = picture.read(history)

    if args.print_command:
        sys.stdout.buffer.write(os.fsencode(picture.command(history.path, output)) + b"\n")
        return 0
    write_private(output, picture.draw(data), args.mode)
    if whole.end <= window.start:
        ended = words.moment(whole.end)
        print(f"The graph is empty: the history ends on {ended}. Try --at.", file=sys.stderr)
    return 0
