"""The text of `last -F`, from util-linux or from wtmpdb."""

import re
from collections.abc import Iterable
from datetime import datetime, tzinfo
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from ownerfactor.errors import OwnerFactorError
from ownerfactor.levels import DAY, HOUR, MINUTE

_DAY = r"[A-Z][a-z]{2}\s+[A-Z][a-z]{2}\s+\d\d?\s+"
_TIME = rf"(?:{_DAY}\d\d:\d\d:\d\d\s+\d{{4}}|\d{{4}}-\d\d-\d\dT\d\d:\d\d:\d\d[+-]\d\d:?\d\d)"
_ENTRY = re.compile(
    rf"""\s*(?P<user>\S+)\s+(?P<where>(?:\S.{{0,300}}?\s)??)(?P<start>{_TIME})\s+(?:-\s+)?
    (?P<end>{_TIME}|down|crash|still\s+running|still\s+logged\s+in|gone\s+-\s+no\s+logout)
    (?:\s*\((?:(?P<days>\d{{1,9}})\+)?(?P<hours>\d\d):(?P<minutes>\d\d)\)|\s*\(\S+\))?(?P<host>.*)""",
    re.VERBOSE,
)
_BRIEF_ENTRY = re.compile(rf"\s{_DAY}\d\d:\d\d\s+(- (\d\d:\d\d|down|crash|still)|still|gone)")
_FOOTER = re.compile(r"^\S+ (begins \S|has no entries)", re.MULTILINE)
_CUT_ENTRY = re.compile(rf"{_TIME}\s+(-|still|gone)")
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_HAS_A_CLOCK = re.compile(r"\d\d:\d\d")

_BOOTS = {"reboot", "soft-reboot", "s-reboot"}
# Login screens open sessions of their own. `last` cuts a name to eight letters.
_NOT_A_PERSON = re.compile(
    r"runlevel|date|LOGIN|\(unknown\)?|gdm(-gre.*)?|Debian-g(dm)?|lightdm|sddm|_?greet(er|d)"
)
_SCREEN = re.compile(r"(tty\d+|:\d+(\.\d+)?|seat\d+|console)\b|\S+ :\d")
_NO_HOST = re.compile(r"(pts/|tty)\S+( 0\.0\.0\.0| tmux\(.*| :pts.*)?")

# A session with neither a terminal nor a host is "unplaced": a desktop, or a script's `su`.
Kind = Literal["boot", "shutdown", "screen", "terminal", "remote", "unplaced"]


class Entry(NamedTuple):
    """It does not say whose login it is."""

    kind: Kind
    start: int
    end: int | None
    how: str  # with an end, "" or "down"; with none, "crash", "still" or "gone"


def looks_like_it(text: str) -> bool:
    lines = text.splitlines()
    return any(map(_ENTRY.match, lines)) or bool(_BRIEF_ENTRY.search(text) or _FOOTER.search(text))


def parse(lines: Iterable[str], path: Path, zone: tzinfo | None) -> list[Entry]:
    """A login that cannot be read stops it, since its time would pass for free."""
    entries: list[Entry] = []
    for number, written in enumerate(lines, 1):
        line = _COLOUR.sub("", written)
        try:
            if line.lstrip().startswith("#") or _FOOTER.match(line):
                continue
            if not (found := _ENTRY.match(line)):
                if _BRIEF_ENTRY.search(line):
                    raise ValueError("its times have no year; run `last -F`")
                if (_HAS_A_CLOCK if entries else _CUT_ENTRY).search(line):
                    raise ValueError("this is not a whole line of `last -F`")
            elif not _NOT_A_PERSON.fullmatch(found["user"]):
                entries.append(_entry(found, zone))
        except ValueError as problem:
            raise OwnerFactorError(f"{path}, line {number}: {problem}") from None
    return entries


def _entry(found: re.Match[str], zone: tzinfo | None) -> Entry:
    kind, start = _kind(found), _time(found["start"], zone)
    days, hours, minutes = (int(found[part] or 0) for part in ("days", "hours", "minutes"))
    about = start + days * DAY + hours * HOUR + minutes * MINUTE
    if found["end"] == "down":
        return Entry(kind, start, about, "down")
    if not _HAS_A_CLOCK.search(found["end"]):
        return Entry(kind, start, None, found["end"].split()[0])
    # The length settles the hour that comes twice when the clocks go back.
    ends = (_time(found["end"], zone, fold) for fold in (0, 1))
    return Entry(kind, start, min(ends, key=lambda end: abs(end - about)), "")


def _kind(found: re.Match[str]) -> Kind:
    where = " ".join(f"{found['where']} {found['host']}".split())
    if found["user"] in _BOOTS:
        return "boot"
    if found["user"] == "shutdown":
        return "shutdown"
    if where in ("", "?", "0.0.0.0"):
        return "unplaced"
    return (
        "screen" if _SCREEN.match(where) else "terminal" if _NO_HOST.fullmatch(where) else "remote"
    )


def _time(text: str, zone: tzinfo | None, fold: int = 0) -> int:
    moment = _moment(text)
    return int(moment.replace(tzinfo=moment.tzinfo or zone, fold=fold).timestamp())


@lru_cache(maxsize=4)
def _moment(text: str) -> datetime:
    try:
        form = "%Y-%m-%dT%H:%M:%S%z" if text[0].isdecimal() else "%a %b %d %H:%M:%S %Y"
        return datetime.strptime(text, form)
    except ValueError:
        raise ValueError(f"{text!r} is not a real time") from None
