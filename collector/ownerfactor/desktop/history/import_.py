"""`ownerfactor import`: load logs and interval files into the history."""

import argparse
import sys
from collections.abc import Iterator
from datetime import tzinfo
from pathlib import Path

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.options import checked
from ownerfactor.base.timeline import outside
from ownerfactor.base.words import duration, listed, printable, some_of
from ownerfactor.condor.knobs import read_knobs
from ownerfactor.desktop.history.restore import say_withheld
from ownerfactor.desktop.history.store import known_seconds, merge_history, refuse_if_stopped
from ownerfactor.desktop.options import add_state_dir, state_dir
from ownerfactor.desktop.owner.choices import choices_for, read_choices
from ownerfactor.logs import logins, nothing_in, presence, read_files, startlog
from ownerfactor.logs.format import Evidence, known, stacked, with_slots
from ownerfactor.logs.intervals import reader as interval_file
from ownerfactor.logs.times import parse_zone

_START_LOG = "/var/log/condor/StartLog"
_LOGINS = ("/var/log/wtmp", "/var/log/wtmp.db", "/var/lib/wtmpdb/wtmp.db")


def configure(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "files",
        nargs="*",
        default=[],
        type=Path,
        metavar="FILE",
        help="intervals as CSV, a StartLog, wtmp, wtmpdb or the text of `last -F`; plain or gzip",
    )
    source.add_argument(
        "--from-system", action="store_true", help="read this machine's own StartLog and logins"
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="say what each source gives, and store nothing"
    )
    parser.add_argument(
        "--machine", metavar="NAME", help="whose rows to take, if the file has several machines"
    )
    parser.add_argument(
        "--timezone",
        type=checked(parse_zone),
        metavar="ZONE",
        help="the zone of times that have no UTC offset, such as Europe/Berlin "
        "(default for logs: this machine's)",
    )
    parser.add_argument(
        "--replace",
        action="store_true",
        help="overwrite presence in the time that the file covers; load and slot states stay",
    )
    add_state_dir(parser)


def run(args: argparse.Namespace) -> int:
    directory = state_dir(args)
    own = read_choices() if args.from_system else None
    choices = own or choices_for(directory)
    if args.from_system:
        refuse_if_stopped(choices)  # before the logs are even read
        found = list(_from_system(args.timezone))
    else:
        found = _of_one_machine(list(read_files(args.files, args.timezone)), args.machine)
    for evidence in found:
        if args.dry_run or evidence.format != interval_file.NAME:
            print(printable(_summary(evidence)))
        for warning in evidence.warnings:
            print(f"ownerfactor: warning: {warning}", file=sys.stderr)
    present = presence([evidence.presence for evidence in found])
    spans = with_slots(present, stacked(*(evidence.slots for evidence in found)))
    if not (spans if args.replace else known(spans)):
        raise nothing_in(args.files or ["this machine's logs"])
    if args.dry_run:
        say_withheld(known_seconds(spans) - known_seconds(outside(spans, choices.withheld)))
        print("Nothing was stored, because of --dry-run.")
        return 0
    merged = merge_history(directory, spans, args.replace, own)
    whose = next((f" of {evidence.machine!r}" for evidence in found if evidence.machine), "")
    slots = f", and slot states for {duration(merged.slots_added)}" if merged.slots_added else ""
    print(f"Added {duration(merged.added)}{whose} to the history{slots}.")
    if args.replace:
        print(f"Changed {duration(merged.changed)} that had been recorded otherwise.")
    say_withheld(merged.withheld)
    if (left := known_seconds(present) - merged.added - merged.changed - merged.withheld) > 0:
        print(f"Left {duration(left)} alone: already recorded, or too old to keep.")
    return 0


def _from_system(zone: tzinfo | None) -> Iterator[Evidence]:
    """What this machine's own logs say. One that cannot be read does not cost the others."""
    for name, places in ((startlog.NAME, _start_log), (logins.NAME, _logins)):
        try:
            paths = places()
            if found := list(read_files([p for p in paths if p.is_file()], zone, live=True)):
                yield from (evidence._replace(machine="") for evidence in found)
            else:
                print(f"{name}: nothing is recorded in {listed(list(map(str, paths)))}.")
        except (OwnerFactorError, OSError) as error:
            print(f"ownerfactor: warning: {name} left out: {error}", file=sys.stderr)


def _of_one_machine(found: list[Evidence], wanted: str | None) -> list[Evidence]:
    """The evidence about the wanted machine, with that of logs whose paths name none."""
    if wanted is None:
        found = [e for e in found if known(e.presence) or e.slots or e.warnings] or found
    named = [evidence for evidence in found if evidence.machine]
    names = sorted({evidence.machine for evidence in named})
    some = some_of(names)
    # Files of different formats may well be one machine's, whatever they are called.
    if wanted is None and len(named) > len({evidence.format for evidence in named}):
        raise OwnerFactorError(f"the input has {len(names)} machines ({some}); add --machine NAME")
    if wanted is not None and names and wanted not in names:
        raise OwnerFactorError(f"the input has no machine named {wanted!r}, only {some}")
    return [e for e in found if wanted is None or e.machine in ("", wanted)]


def _summary(evidence: Evidence) -> str:
    seconds = {
        state: sum(span.seconds for span in evidence.presence if getattr(span.levels, state))
        for state in ("free", "owner", "off")
    }
    parts = [f"{duration(length)} {state}" for state, length in seconds.items() if length]
    if evidence.slots:
        parts.append(f"slot states for {duration(sum(span.seconds for span in evidence.slots))}")
    files = ", ".join(map(str, evidence.paths))
    return f"{evidence.format} ({files}): {listed(parts) if parts else 'nothing'}."


def _start_log() -> list[Path]:
    return [Path(read_knobs().get("STARTD_LOG") or _START_LOG)]


def _logins() -> list[Path]:
    return list(map(Path, _LOGINS))
