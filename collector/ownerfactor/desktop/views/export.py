"""`ownerfactor export`: write the history as rows or intervals, or the scores as gauges."""

import argparse
import io
import socket
import sys
import time
from pathlib import Path

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.options import add_mode, checked, write_private
from ownerfactor.base.words import one_line
from ownerfactor.desktop.history.reader import read_history
from ownerfactor.desktop.options import add_state_dir, existing_state_dir
from ownerfactor.desktop.views import prometheus, rows
from ownerfactor.desktop.views.window import Window, recorded, window_length
from ownerfactor.logs.intervals.writer import write_intervals

_WRITERS = {"csv": rows.write_csv, "json": rows.write_json, "intervals": write_intervals}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--format",
        choices=[*_WRITERS, "prometheus"],
        help="rows of means; intervals for import and replay; or health and scores as gauges "
        "(default: json or prometheus for a FILE ending in .json or .prom, else csv)",
    )
    parser.add_argument(
        "--last",
        type=checked(window_length),
        metavar="LENGTH",
        help="how far back from now, such as 12h or 30d (default: the whole history)",
    )
    parser.add_argument(
        "--resolution",
        type=checked(window_length),
        metavar="LENGTH",
        help="the length of a csv or json row, such as 15m or 1d "
        "(default: the finest that is kept for the whole range)",
    )
    parser.add_argument(
        "--machine", metavar="NAME", help="what to call this machine (default: its host name)"
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="replace this file in one step, instead of writing to standard output",
    )
    add_mode(parser)
    add_state_dir(parser)


def run(args: argparse.Namespace) -> int:
    if args.mode and not args.output:
        raise OwnerFactorError("--mode is for the file that -o names")
    suffix = args.output.suffix.lower() if args.output else ""
    kind = args.format or {".json": "json", ".prom": "prometheus"}.get(suffix, "csv")
    if kind == "prometheus":
        if args.last or args.resolution or args.machine:
            raise OwnerFactorError("prometheus output takes no --last, --resolution or --machine")
        text = prometheus.machine_textfile(existing_state_dir(args))
    else:
        text = _history(args, kind)
    if args.output:
        # node_exporter has to read the metrics, which hold nobody's hours.
        usual = 0o644 if kind == "prometheus" else None
        write_private(args.output, text.encode(), args.mode or usual)
    else:
        sys.stdout.buffer.write(text.encode())
    return 0


def _history(args: argparse.Namespace, kind: str) -> str:
    if kind == "intervals" and args.resolution:
        raise OwnerFactorError(
            "intervals are always as fine as the history; leave out --resolution"
        )
    now = int(time.time())
    with read_history(existing_state_dir(args)) as history:
        window = Window(now - args.last, now) if args.last else recorded(history)
        if kind == "intervals":
            spans = list(history.spans(*window))
        else:
            spans = rows.grid(history, window, args.resolution)
    text = io.StringIO()
    _WRITERS[kind](text, one_line(args.machine or socket.gethostname()), spans)
    return text.getvalue()
