"""`ownerfactor import`"""

import argparse
from pathlib import Path

from ownerfactor.cli.options import add_state_dir, checked, state_dir
from ownerfactor.errors import OwnerFactorError
from ownerfactor.history.store import merge_history
from ownerfactor.intervals.reader import read_intervals
from ownerfactor.intervals.zones import parse_zone
from ownerfactor.levels import Span
from ownerfactor.words import duration


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="a CSV file of intervals, plain or gzip"
    )
    parser.add_argument(
        "--machine", metavar="NAME", help="whose rows to take, if the file has several machines"
    )
    parser.add_argument(
        "--timezone",
        type=checked(parse_zone),
        metavar="ZONE",
        help="the zone of times that have no UTC offset, such as Europe/Berlin",
    )
    parser.add_argument(
        "--replace",
        action="store_true",
        help="overwrite presence in the time that the file covers; load and slot states stay",
    )
    add_state_dir(parser)


def run(args: argparse.Namespace) -> int:
    machines = read_intervals([args.file], args.timezone)
    machine = _choose(machines, args.machine, args.file)
    offered = sum(span.seconds for span in machines[machine])
    merged = merge_history(state_dir(args), machines[machine], args.replace)
    print(f"Added {duration(merged.added)} of {machine!r} to the history.")
    if args.replace:
        print(f"Changed {duration(merged.changed)} that had been recorded otherwise.")
    if (left := offered - merged.added - merged.changed) > 0:
        print(f"Left {duration(left)} alone: already recorded, or too old to keep.")
    return 0


def _choose(machines: dict[str, list[Span]], wanted: str | None, file: Path) -> str:
    names = list(machines)
    if wanted in names:
        return wanted
    if wanted is None and len(names) == 1:
        return names[0]
    listed = ", ".join(map(repr, names[:5])) + (", ..." if len(names) > 5 else "")
    if wanted is None:
        raise OwnerFactorError(f"{file} has {len(names)} machines ({listed}); add --machine NAME")
    raise OwnerFactorError(f"{file} has no machine named {wanted!r}, only {listed}")
