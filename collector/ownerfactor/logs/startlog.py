"""HTCondor's StartLog: its lines and their times, in order across rotated files."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timezone, tzinfo
from itertools import groupby, pairwise

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.levels import DAY, HOUR, MINUTE
from ownerfactor.logs.format import Evidence, InputFile, datable
from ownerfactor.logs.startd import LoggedStartd

NAME = "StartLog"

_STAMP = re.compile(
    r"""(?P<second>(?P<unix>\d{10})
        | (?:(?P<iso>\d{4}-\d\d-\d\d) | (?P<month>\d\d)/(?P<day>\d\d)(?:/(?P<year>(?:\d\d){1,2}))?)
          [T ](?P<clock>\d\d:\d\d:\d\d)
        )(?:\.\d+)?(?:[ ]?(?P<offset>Z|[+-]\d\d:?\d\d))?(?=\s)""",
    re.VERBOSE,
)
_HALF_A_YEAR = 183 * DAY
_ONLY_A_STARTD_WRITES = re.compile(
    r"\(CONDOR_STARTD\) STARTING UP|Changing (state|activity).*->|STARTD_CRON job|file .*StartLog"
)
_ZONE_SLACK = 2 * DAY  # A file's date may be this far from its last line's, with nothing wrong.
_COPIED = (
    "the StartLog has no years, and its file's date is not that of its last line, so it is taken "
    "to end in {}; if that is wrong, date the file with `touch -d`"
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


def _unix_time(stamp: re.Match[str], zone: tzinfo | None, before: int) -> int:
    """The time of a line. Raises ValueError for a date that does not exist.

    `before` is the time of the line before. A missing year is the one nearest to it, and it
    settles the hour that comes twice when the clocks go back.
    """
    if stamp["unix"]:
        return int(stamp["unix"])
    date = stamp["iso"] or f"{_year(stamp, before)}-{stamp['month']}-{stamp['day']}"
    moment = datetime.fromisoformat(f"{date}T{stamp['clock']}")
    if stamp["offset"]:
        zone = datetime.strptime(stamp["offset"], "%z").tzinfo
    first = int(moment.replace(tzinfo=zone).timestamp())
    if before - HOUR <= first < before - 60:
        return int(moment.replace(tzinfo=zone, fold=1).timestamp())
    return first


def _lacks_year(stamp: re.Match[str]) -> bool:
    return bool(stamp["month"]) and not stamp["year"]


def _year(stamp: re.Match[str], before: int) -> int:
    if stamp["year"]:
        year = int(stamp["year"])
        return year if year > 99 else year + (2000 if year < 69 else 1900)
    earliest = datetime.fromtimestamp(before - _HALF_A_YEAR, timezone.utc)
    is_next_year = (int(stamp["month"]), int(stamp["day"])) < (earliest.month, earliest.day)
    return earliest.year + is_next_year


def recognises(file: InputFile) -> bool:
    text = file.head_text
    if not any(map(_STAMP.match, text.splitlines())):
        return False
    return bool(_ONLY_A_STARTD_WRITES.search(text)) or "startlog" in file.path.name.lower()


def read(machine: str, files: list[InputFile], zone: tzinfo | None) -> Iterator[Evidence]:
    begins, doubts = _beginnings(files, zone)
    # Files that begin in the same second were rotated in the order of their names, StartLog last.
    files = sorted(files, key=lambda file: (begins[file], f"{file.path.name}~"))
    startd, last_line = LoggedStartd(begins[files[0]]), ""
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
    paths = [file.path for file in files]
    yield Evidence(NAME, machine, paths, presence, slots, doubts + startd.warnings)


def _beginnings(
    files: list[InputFile], zone: tzinfo | None
) -> tuple[dict[InputFile, int], list[str]]:
    """When each file begins, and a warning if the year is in doubt."""
    written = {f: int(f.path.stat().st_mtime if f.path.is_file() else time.time()) for f in files}
    spans = {file: _span(file, zone, written[file]) for file in files}
    copied = [
        file
        for file in files
        if _lacks_year(_first_stamp(file)) and written[file] - spans[file][1] > _ZONE_SLACK
    ]
    # A copy's date may lie among those of its log, which would then be split over two years.
    for (_, end), (begin, _) in pairwise(sorted(spans.values())):
        if copied and begin - end > _HALF_A_YEAR:
            later = [file for file in files if spans[file][0] >= begin]
            spans |= {file: _span(file, zone, spans[file][1] - _HALF_A_YEAR) for file in later}
    newest = max(files, key=spans.__getitem__)
    doubt = _COPIED.format(datetime.fromtimestamp(spans[newest][1], zone).year)
    is_doubtful = written[newest] - spans[newest][1] > _ZONE_SLACK and copied and not newest.live
    return {file: spans[file][0] for file in files}, [doubt] if is_doubtful else []


def _span(file: InputFile, zone: tzinfo | None, written: int) -> tuple[int, int]:
    """The first and last time of a log with no years, which ends as late as `written` allows.

    A log that has its years is not read through, and both are its first time.
    """
    if not _lacks_year(first := _first_stamp(file)):
        return (_time(file, first, zone, 0),) * 2
    stamps = filter(None, map(_STAMP.match, file.lines()))
    hours = [next(alike) for _, alike in groupby(stamps, lambda stamp: stamp[0][:8])]
    for years in range(8):  # Only a leap year has a 29 February.
        with suppress(ValueError):
            begin = end = _unix_time(first, zone, written - years * 365 * DAY + _HALF_A_YEAR - DAY)
            for stamp in hours:
                end = _unix_time(stamp, zone, end)
            if end <= min(written + _ZONE_SLACK, time.time() + DAY):
                return begin, end
    raise OwnerFactorError(f"{file.path}: its dates fit no year; the month must come first")


def _first_stamp(file: InputFile) -> re.Match[str]:
    return next(filter(None, map(_STAMP.match, file.head_text.splitlines())))


def _follow(file: InputFile, startd: LoggedStartd, now: int, zone: tzinfo | None) -> str:
    """Tell the startd of each line of the file, and return the last line."""
    written = second = line = "no line yet"
    started = 0  # The banner goes on to say how long the last startd lived, so that comes first.
    for line in file.lines():
        if not line.startswith(written):  # Most lines have the time of the one before.
            if not (stamp := _STAMP.match(line)):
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


def _apply(event: re.Match[str], startd: LoggedStartd) -> None:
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


def _time(file: InputFile, stamp: re.Match[str], zone: tzinfo | None, before: int) -> int:
    try:
        return _unix_time(stamp, zone, before)
    except ValueError:
        raise OwnerFactorError(
            f"{file.path}: {stamp[0]!r} is not a real time; the month must come first"
        ) from None
