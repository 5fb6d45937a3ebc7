"""`ownerfactor replay`: its options, and writing its tables, JSON, page and forecasts."""

import argparse
import io
import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import track

from ownerfactor.base.files import write_atomically
from ownerfactor.base.options import check_output, checked
from ownerfactor.logs import read_machines
from ownerfactor.logs.times import parse_zone
from ownerfactor.pool.output import show
from ownerfactor.pool.replay.job_log import read_jobs
from ownerfactor.pool.replay.judging import write_forecasts
from ownerfactor.pool.replay.run import replay
from ownerfactor.pool.replay.tables import replay_page, tables


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="intervals, a StartLog, a wtmp file or the text of `last -F`; plain or gzip",
    )
    parser.add_argument(
        "--timezone",
        required=True,
        type=checked(parse_zone),
        metavar="ZONE",
        help="where the machines are, such as Europe/Berlin",
    )
    parser.add_argument(
        "--jobs",
        action="extend",
        nargs="+",
        type=Path,
        metavar="JOBS",
        help="fill the queue from HTCondor's job history, or a Standard Workload Format log",
    )
    parser.add_argument(
        "--private",
        action="store_true",
        help="hide OwnerFactor from the queue, as `setup execute --private` does",
    )
    parser.add_argument("--json", action="store_true", help="print JSON in place of the tables")
    parser.add_argument(
        "--forecasts",
        type=Path,
        metavar="OUT.csv",
        help="also write each forecast that was judged, as machine,time,hours,chance",
    )
    parser.add_argument(
        "--html", type=Path, metavar="FILE", help="also write the result as a self-contained page"
    )


def run(args: argparse.Namespace) -> int:
    for output in filter(None, (args.forecasts, args.html)):
        check_output(output, [*args.files, *(args.jobs or ())])
    log = read_jobs(args.jobs) if args.jobs else None
    machines = read_machines(args.files, args.timezone, _warn)
    result, offers = replay(machines, args.timezone, _show_progress, log, args.private)
    if args.forecasts:
        text = io.StringIO()
        write_forecasts(text, offers, list(machines))
        write_atomically(args.forecasts, text.getvalue().encode())
    if args.html:
        write_atomically(args.html, replay_page(result).encode())
    if args.json:
        print(json.dumps(result.as_json(), indent=2))
    else:
        show(tables(result))
    return 0


def _warn(line: str) -> None:
    print(f"ownerfactor: {line}", file=sys.stderr)


def _show_progress(items: Iterable[Any], count: int, what: str) -> Iterable[Any]:
    console = Console(stderr=True)
    # No refreshing thread, because the workers are forked from this process.
    return track(items, what, count, auto_refresh=False, console=console)
