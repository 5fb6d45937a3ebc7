"""HTCondor's StartLog: its lines in time order, across rotated files."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, tzinfo

from ownerfactor.errors import OwnerFactorError
from ownerfactor.importers.format import File, Reading, datable
from ownerfactor.importers.log_times import STAMP, YEAR_SLACK, unix_time
from ownerfactor.importers.startd import Startd
from ownerfactor.levels import DAY, HOUR, MINUTE

NAME = "StartLog"

_ONLY_A_STARTD_WRITES = re.compile(
    r"\(CONDOR_STARTD\) STARTING UP|Changing (state|activity).*->|STARTD_CRON job|file .*StartLog"
)
_ROTATING = "Saving log file to"
_TOUCHED = re.compile(r"\*\* Log last touched (\d+/\d+ [\d:]+)")
# A startd with one slot used to leave out its name.
_EVENT = re.compile(
    r"""\s*(?:\([^)]*\)\s+)*(?:
        (?:(?P<slot>\w+)(?:\[[^]]*\])?:\s+)?(?:
            Changing[ ](?P<what>state[ ]and[ ]activity|state|activity):
                [ ](?P<old>[\w/]+)[ ]->[ ](?P<new>[\w/]+)(?P<change>\s)
          | State[ ]change:[ ](?P<suspend>(?i:suspend[ ]is[ ]true))
          | (?P<gone>Slot[ ]\w+[ ]no[ ]longer[ ]needed)
          | (?<=\s)Cpus:[ ](?P<cpus>\d{1,6}(?:\.\d+)?),
        )
      | (?P<banner>\*\*(?:[ ]|\*{3}))
      | (?P<exit>\*{4}[ ].*EXITING[ ]WITH[ ]STATUS)
      | (?P<terminate>Got[ ]SIGTERM)
      | (?P<reconfigure>beginning[ ]reconfig_resources|Got[ ]SIGHUP)
      | (?P<hibernate>(?:ResMgr:[ ])?This[ ]machine[ ]is[ ]about[ ]to[ ]enter[ ]hibernation)
      | config[ ]Macros[ ]=[ ](?P<knobs>\d{1,9})
    )""",
    re.VERBOSE,
)


def recognises(file: File) -> bool:
    text = file.head_text
    if not any(map(STAMP.match, text.splitlines())):
        return False
    return bool(_ONLY_A_STARTD_WRITES.search(text)) or "startlog" in file.path.name.lower()


def read(machine: str, files: list[File], zone: tzinfo | None) -> Iterator[Reading]:
    begins = {file: _first_time(file, zone) for file in files}
    # Files that begin in the same second were rotated in the order of their names, StartLog last.
    files = sorted(files, key=lambda file: (begins[file], f"{file.path.name}~"))
    startd, last_line = Startd(begins[files[0]]), ""
    for previous, file in zip([None, *files], files, strict=False):
        if previous and begins[file] < startd.now - HOUR:
            raise OwnerFactorError(
                f"{previous.path} and {file.path} cover the same time; "
                "give each machine's files a folder of their own, and leave out copies"
            )
        if _ROTATING in last_line and begins[file] > startd.now + MINUTE:
            startd.lose_track(begins[file])  # A file between the two is missing.
        last_line = _follow(file, startd, begins[file], zone)
    if file.live:
        startd.touch(int(file.path.stat().st_mtime))
    presence, slots = (datable(spans, file) for spans in startd.finish())
    yield Reading(NAME, machine, [file.path for file in files], presence, slots, startd.warnings)


def _first_time(file: File, zone: tzinfo | None) -> int:
    """With no year, the log is taken to have begun in the year before it was last written."""
    written = file.path.stat().st_mtime if file.path.is_file() else time.time()
    stamp = next(filter(None, map(STAMP.match, file.head_text.splitlines())))
    return _time(file, stamp, zone, int(written) - 363 * DAY + YEAR_SLACK)


def _follow(file: File, startd: Startd, now: int, zone: tzinfo | None) -> str:
    """Returns the last line."""
    written = second = line = "no line yet"
    started = 0  # The banner goes on to say how long the last startd lived, so that comes first.
    for line in file.lines():
        if not line.startswith(written):  # Most lines have the time of the one before.
            if not (stamp := STAMP.match(line)):
                continue
            written = line[: stamp.end() + 1]
            if stamp["second"] != second:
                second, now = stamp["second"], _time(file, stamp, zone, now)
        event = _EVENT.match(line, len(written))
        if event and event.lastgroup == "banner":
            if "STARTING UP" in line:
                started = now
            elif started and (touched := _TOUCHED.search(line)):
                startd.touch(_touched(touched[1], zone, started))
            continue
        if started:
            startd.start(started)
            started = 0
        if now != startd.now:
            startd.advance(now)
        if event:
            _apply(event, startd)
    if started:
        startd.start(started)
    return line


def _apply(event: re.Match[str], startd: Startd) -> None:
    slots, name = startd.slots, event["slot"] or ""
    if slots.holds_only_files(name):
        return
    slots.record(startd.now)
    match event.lastgroup:
        case "change":
            slots.change(name, *event.group("what", "old", "new"))
            if event["new"].startswith("Owner") and event["old"].startswith("Unclaimed"):
                startd.see_owner()
        case "suspend":
            slots.suspend(name)
            startd.see_suspension()
        case "gone":
            slots.delete(name)
        case "cpus" if name:
            slots.allocate(name, float(event["cpus"]))
        case "knobs":
            startd.count_knobs(int(event["knobs"]))
        case "exit":
            startd.exit()
        case "terminate":
            startd.terminate()
        case "reconfigure":
            startd.reconfigure()
        case "hibernate":
            startd.hibernate()


def _touched(text: str, zone: tzinfo | None, now: int) -> int:
    """`12/26 08:53:28`, in the year up to `now`."""
    this_year = datetime.fromtimestamp(now, zone).year
    for year in (this_year, this_year - 1):
        with suppress(ValueError):
            moment = datetime.strptime(f"{year}/{text}", "%Y/%m/%d %H:%M:%S")
            if (touched := int(moment.replace(tzinfo=zone).timestamp())) <= now:
                return touched
    return 0


def _time(file: File, stamp: re.Match[str], zone: tzinfo | None, before: int) -> int:
    try:
        return unix_time(stamp, zone, before)
    except ValueError:
        raise OwnerFactorError(
            f"{file.path}: {stamp[0]!r} is not a real time; the month must come first"
        ) from None
