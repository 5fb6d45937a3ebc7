"""The text of `last -F`, from util-linux or from wtmpdb."""

import re
from collections.abc import Iterable
from datetime import datetime, tzinfo
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.levels import DAY, HOUR, MINUTE

_DAY = r"[A-Z][a-z]{2}\s+[A-Z][a-z]{2}\s+\d\d?\s+"
_TIME = rf"(?:{_DAY}\d\d:\d\d:\d\d\s+\d{{4}}|\d{{4}}-\d\d-\d\dT\d\d:\d\d:\d\d[+-]\d\d:?\d\d)"
_ENTRY = re.compile(
    rf"""\s*(?P<user>\S+)\s+(?P<where>(?:\S.{{0,300}}?\s)??)(?P<start>{_TIME})\s+(?:-\s+)?
    (?P<end>{_TIME}|down|crash|still\s+running|still\s+logged\s+in|gone\s+-\s+no\s+logout)
    (?:\s*\((?:(?P<days>\d{{1,9}})\+)?(?P<hours>\d\d):(?P<minutes>\d\d)\)|\s*\(\S+\))?(?P<host>.*)""",
    re.VERBOSE,
)
_BRIEF_ENTRY = re.compile(rf"\s{_DAY}\d\d:\d\d\s+(- (\d\d:\d\d|down|crash|still)|still|gone)")
# "wtmp begins TIME", in any language. Unlike an entry, it has no columns and names no terminal.
_FOOTER = re.compile(
    rf"\s*\S+(?: begins \S|(?:\s[^\s\d]+){{1,4}}\s?{_TIME}(?!\s+(?:-|still|gone))\D*$)"
)
_CLOCK_SET = re.compile(rf"\s*date\s+(?:(?P<old>old time|\|)|new time|[{{}}]).*?(?P<time>{_TIME})")
_CUT_ENTRY = re.compile(rf"{_TIME}\s+(-|still|gone)|\ssystem\s+boot\s|\s\((\d+\+)?\d\d:\d\d\)")
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_HAS_A_CLOCK = re.compile(r"\d\d:\d\d")

_BOOTS = {"reboot", "soft-reboot", "s-reboot"}
# Login screens open sessions of their own. `last` cuts a name to eight letters.
_NOT_A_PERSON = re.compile(
    r"runlevel|date|LOGIN|\(unknown\)?|gdm(-gre.*)?|Debian-g(dm)?|lightdm|sddm|_?greet(er|d)"
)

Kind = Literal[
    "boot",
    "shutdown",
    "up",  # The machine has finished starting.
    "clock",  # It was set from `start` to `end`.
    "desktop",
    "console",  # A login at the machine, which may be a desktop's too.
    "window",  # A terminal window. It lies within a desktop login, which may not be on record.
    "terminal",  # Any other: a remote login, `su`, tmux.
    "unplaced",  # Neither a terminal nor a host: a desktop, or a script's `su`.
]
# By the columns for the terminal and the host. The first that matches holds.
LOGINS: dict[Kind, str] = {
    "unplaced": r"(\?|0\.0\.0\.0)?$",
    "window": r"pts/\S+ (:\d|wayland-)",
    "desktop": r":\d|seat\d|(?!pts/)\S+ (:\d|tty\d|wayland-)",
    "console": r"(tty|vc/)\d|console",
    "terminal": "",
}


class LastEntry(NamedTuple):
    """One login, boot or other event. It does not say whose login it is."""

    kind: Kind
    start: int
    end: int | None
    how: str  # with an end, "" or "down"; with none, "crash", "still" or "gone"


def looks_like_it(text: str) -> bool:
    if any(map(_ENTRY.match, text.splitlines())) or _BRIEF_ENTRY.search(text):
        return True
    return bool(re.search(r"^\S+ (begins \S|has no entries)|^reboot\s+system\s+boot", text, re.M))


def parse(lines: Iterable[str], path: Path, zone: tzinfo | None) -> list[LastEntry]:
    """The entries. A login that cannot be read is an error, or its time would pass for free."""
    entries: list[LastEntry] = []
    clock: dict[bool, int] = {}  # Setting it takes two lines: the old time, and the new.
    for number, written in enumerate(lines, 1):
        line = _COLOUR.sub("", written)
        try:
            if line.lstrip().startswith("#"):
                continue
            if setting := _CLOCK_SET.match(line):
                clock[bool(setting["old"])] = _time(setting["time"], zone)
                if len(clock) == 2:
                    entries.append(LastEntry("clock", clock.pop(True), clock.pop(False), ""))
            elif found := _ENTRY.match(line):
                if kind := _kind(found):
                    entries.append(_entry(kind, found, zone))
            elif _FOOTER.match(line):
                if line.startswith("btmp"):
                    raise ValueError("these are failed logins, from `lastb`; run `last -F`")
            elif _BRIEF_ENTRY.search(line):
                raise ValueError("its times have no year; run `last -F`")
            elif (_HAS_A_CLOCK if entries else _CUT_ENTRY).search(line):
                raise ValueError("this is not a whole line of `LC_ALL=C last -F`")
        except ValueError as problem:
            raise OwnerFactorError(f"{path}, line {number}: {problem}") from None
    return entries


def _entry(kind: Kind, found: re.Match[str], zone: tzinfo | None) -> LastEntry:
    start = _time(found["start"], zone)
    days, hours, minutes = (int(found[part] or 0) for part in ("days", "hours", "minutes"))
    about = start + days * DAY + hours * HOUR + minutes * MINUTE
    if found["end"] == "down":
        return LastEntry(kind, start, about, "down")
    if not _HAS_A_CLOCK.search(found["end"]):
        return LastEntry(kind, start, None, found["end"].split()[0])
    # The length settles the hour that comes twice when the clocks go back.
    ends = (_time(found["end"], zone, fold) for fold in (0, 1))
    return LastEntry(kind, start, min(ends, key=lambda end: abs(end - about)), "")


def _kind(found: re.Match[str]) -> Kind | None:
    user, where = found["user"], " ".join(f"{found['where']} {found['host']}".split())
    if user in _BOOTS:
        return "boot"
    if user == "shutdown":
        return "shutdown"
    if user == "runlevel" and re.match(r"\(to lvl [2-5]", where):
        return "up"
    if _NOT_A_PERSON.fullmatch(user):
        return None
    return next(kind for kind, pattern in LOGINS.items() if re.match(pattern, where))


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
