"""`ownerfactor outcomes`: its options, and writing its tables, JSON and page."""

import argparse
import json
from datetime import tzinfo
from pathlib import Path

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.files import write_atomically
from ownerfactor.base.options import check_output, checked
from ownerfactor.logs.times import LocalZone, parse_time, parse_zone
from ownerfactor.pool.outcomes import split_wording, wording
from ownerfactor.pool.outcomes.attempt import END_OF_TIME
from ownerfactor.pool.outcomes.files import own_files
from ownerfactor.pool.outcomes.summary import summarise
from ownerfactor.pool.outcomes.tables import outcomes_page, tables
from ownerfactor.pool.output import show


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="*",
        type=Path,
        metavar="FILE",
        help="a history, epoch_history, startd_history or job event log, plain or gzip "
        "(default: this machine's own)",
    )
    parser.add_argument(
        "--split",
        metavar="TIME",
        help="compare before and after this time: 2026-03-02, 2026-03-02T08:30 or Unix seconds",
    )
    parser.add_argument(
        "--timezone",
        type=checked(parse_zone),
        metavar="ZONE",
        help="the access point's zone, for event logs, weeks and --split (default: this machine's)",
    )
    parser.add_argument("--json", action="store_true", help="print JSON in place of the tables")
    parser.add_argument(
        "--html", type=Path, metavar="FILE", help="also write the result as a self-contained page"
    )


def run(args: argparse.Namespace) -> int:
    zone = args.timezone or LocalZone()
    split = None if args.split is None else _split_time(args.split, zone)
    paths = args.files or own_files()
    if args.html:
        check_output(args.html, paths)
    result = summarise(paths, zone, split)
    story = wording.tell(result, zone)
    if args.html:
        write_atomically(args.html, outcomes_page(result, story, zone).encode())
    if args.json:
        notes = [*story.warnings, *filter(None, [story.causes, story.machines])]
        fields = result.as_json()
        if result.split:
            fields["split"]["summary"] = f"{story.verdict}. {story.comparison}"
            notes.append(split_wording.LIMITS)
        print(json.dumps(fields | {"notes": notes}, indent=2))
    else:
        show(tables(result, story))
    return 0


def _split_time(text: str, zone: tzinfo) -> int:
    try:
        if (time := parse_time(text, zone)) >= END_OF_TIME:
            raise ValueError("is too far in the future")
    except ValueError as error:
        raise OwnerFactorError(f"--split {text!r} {error}") from None
    return time
