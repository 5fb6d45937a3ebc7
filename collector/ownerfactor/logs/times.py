"""Times and zones as programs, spreadsheets and people write them. None is guessed."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from dateutil import parser
from dateutil.tz import tzlocal

# Smaller numbers are not Unix times: they are a spreadsheet's day counts, or dates like 20240131.
_EARLIEST = 315_532_800  # 1980

_ADVICE = "write Unix seconds, or a time like 2024-01-31T08:30Z"
_LONGEST = 100
_WORDS = parser.parserinfo()
_UNIX = re.compile(
    r"(?!(?:19|20)\d{6}(?:\d{4}|\d{6})?$)"  # 20240131, perhaps with a time of day
    r"\+?(?P<whole>\d{1,20}|\d(?:[,.'\u2019\s]\d{3}){3})(?:[.,]\d*)?"
)
_SCIENTIFIC = re.compile(r"(?P<whole>\d[.,]\d{9})\d*E\+?0*9")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+?\d+")
_PLAIN_ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:Z|[+-][01]\d:00)?)?")
_YEAR_LAST = re.compile(r"(?<![\d:/.-])(\d\d?) ?([-/. ]) ?(\d\d?) ?[-/. ] ?(\d\d|\d{4})(?![\d:])")
_TWO_CLOCKS = re.compile(r"\d:\d\d.*(?<![\d:+-])\d\d?:\d\d")
_RANGE = re.compile(r"\s(\d\d?):\d\d-(\d\d?):\d\d$")
_BARE_CLOCK = (
    r"^(.*(?:\d{4}|[-/.]\d\d?))(?:T|,? )(\d\d?)(?:[:.]?(\d\d)(?:[:.]?(\d\d)(?:[.,]\d+)?)?)?"
    r"((?: ?[AP]M)?(?: ?(?:Z|UTC|[A-Z]{2,3}T|[+-][\d:]+))?)$"
)
# What dateutil refuses, or takes for something else.
_RESPELLINGS: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"(?<![A-Z])([AP])\.?M\.?", r"\1M "),
    (r"\s+", " "),
    (r" $| ?(?:UTC|GMT|Z)(?=[+-])", ""),  # It reads GMT+1 as POSIX does: an hour behind.
    (r"^(\d{4}) ?[-/.] ?(\d\d?) ?[-/.] ?(?=\d)", r"\1-\2-"),
    (r"\b(JAN|FEB|MAR|APR|AUG|OCT|NOV|DEC)[UHRCIOE]\b", r"\1"),
    (_BARE_CLOCK, lambda found: "{} {}:{}:{}{}".format(*found.groups("00"))),  # 8, 840 or 8.40
    (r"( (?:1[3-9]|2\d):[\d:]+) ?PM", r"\1"),
]


class DayOrMonth(ValueError):
    """A date such as 01/02/2024, in a file whose order of day and month is not known."""


class LocalZone(tzlocal):
    """The process's zone, in a form that `parse_time` can cache by."""

    __hash__ = object.__hash__  # type: ignore[assignment]

    def __str__(self) -> str:
        return "this machine's zone"


def parse_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError("a time zone such as Europe/Berlin or UTC") from None


def iso(unix_time: int) -> str:
    return f"{datetime.fromtimestamp(unix_time, timezone.utc):%Y-%m-%dT%H:%M:%SZ}"


def day_comes_first(cells: Iterable[str]) -> bool | None:
    """Whether a file's dates such as 01/02/2024 start with the day; None if they do not show."""
    dates = {found.groups() for cell in cells if (found := _YEAR_LAST.search(cell))}
    firsts, seconds, years = ({int(date[place]) for date in dates} for place in (0, 2, 3))
    day_first, month_first = (any(n > 12 for n in numbers) for numbers in (firsts, seconds))
    # In 24-11-04 the year may come first. So it does in 24/11/04, 24/11/05, 24/11/06.
    dashes = any(date[1] == "-" for date in dates)
    if day_first and max(years) <= 31 and len(firsts) < len(years) + dashes:
        return None
    return None if day_first == month_first else day_first


def share_an_offset(start: str, end: str) -> bool:
    """Whether two cells such as 02:00-05:00 and 09:30-05:00 end in UTC offsets, and are no ranges.

    The offsets may be an hour apart, since summer time may begin or end between the two.
    """
    if not (start[-6:-5] == end[-6:-5] == "-" and start[-3] == end[-3] == ":"):
        return False
    first, second = _RANGE.search(start), _RANGE.search(end)
    return bool(first and second and abs(int(first[2]) - int(second[2])) <= 1)


def parse_time(text: str, zone: tzinfo | None, day_first: bool | None = None) -> int:
    """The time in Unix seconds. A ValueError's words follow the quoted text in a message."""
    if len(text) == 10 and text.isdecimal():  # nearly every cell of a large trace
        seconds = int(text)
    else:
        seconds = _parse(text.strip().upper(), zone, day_first)
    if seconds < _EARLIEST:
        raise ValueError(f"is before 1980; {_ADVICE}")
    return seconds


@lru_cache(maxsize=64)  # A row mostly starts when the one before ended.
def _parse(text: str, zone: tzinfo | None, day_first: bool | None) -> int:
    if _PLAIN_ISO.fullmatch(text):
        with suppress(ValueError):  # This is thirty times as fast.
            return _seconds(datetime.fromisoformat(text.replace("Z", "+00:00")), zone)
    if match := _UNIX.fullmatch(text) or _SCIENTIFIC.fullmatch(text):
        return int(re.sub(r"\D", "", match["whole"]))
    if _ROUNDED.fullmatch(text):
        raise ValueError("was rounded by a spreadsheet; format the column to show every digit")
    if len(text) > _LONGEST or not re.search(r"\d", text):
        raise ValueError(f"is not a time; {_ADVICE}")
    moment = None if _TWO_CLOCKS.search(text) else _moment(text, zone, day_first)
    if not moment or _offset_is_an_end(text, moment, zone):
        raise ValueError("holds two times, or an odd UTC offset; give start and end a cell each")
    return _seconds(moment, zone)


def _moment(text: str, zone: tzinfo | None, day_first: bool | None) -> datetime:
    for pattern, replacement in _RESPELLINGS:
        text = re.sub(pattern, replacement, text)
    text, is_next_day = re.subn(r" 24:00(?::00)?(?![:\d])", " 00:00", text)
    numbers = _YEAR_LAST.search(text)
    if not numbers or numbers[2] == ".":
        day_first = bool(numbers)
    elif day_first is None:
        raise DayOrMonth("is ambiguous: the day or the month may come first; write YYYY-MM-DD")
    try:
        # What the text leaves out is taken from the default, so two of them show it.
        moment, zone_name = _read(text, day_first, default=datetime(2000, 1, 1))
        again, _ = _read(text, day_first, default=datetime(2004, 3, 3))
        is_reordered = numbers and moment.day != int(numbers[1 if day_first else 3])
        if is_reordered or (moment.hour >= 12 and re.search(r"\d ?AM\b", text)):
            raise ValueError
        meant = moment + timedelta(days=is_next_day)
    except (ValueError, ArithmeticError):
        raise ValueError(f"is not a real date and time; {_ADVICE}") from None
    if moment != again:
        raise ValueError(f"lacks its day, month or year; {_ADVICE}")
    if set(map(_WORDS.weekday, re.findall("[A-Z]+", text))) - {None, moment.weekday()}:
        raise ValueError(f"names the wrong day: {moment:%Y-%m-%d} is a {moment:%A}")
    return _in_named_zone(meant, zone_name, zone) if zone_name else meant


def _read(text: str, day_first: bool, default: datetime) -> tuple[datetime, str | None]:
    """The time, and any zone's name, such as CET, which dateutil would drop."""
    names = []

    def zone_of(name: str | None, offset: int | None) -> tzinfo | None:
        names.append(name if offset is None else None)
        return None if offset is None else timezone(timedelta(seconds=offset))

    return parser.parse(text, default=default, dayfirst=day_first, tzinfos=zone_of), names[0]


def _in_named_zone(wall_clock: datetime, name: str, zone: tzinfo | None) -> datetime:
    """The time in the zone called `name`, such as CET: as `zone` uses it, or as everyone does."""
    local = [wall_clock.replace(tzinfo=zone, fold=fold) for fold in (0, 1)]
    offsets = {moment.utcoffset() for moment in local if moment.tzname() == name}
    offsets = offsets or _offsets_by_name(wall_clock.year).get(name, set())
    if not offsets:
        raise ValueError(f"ends in {name}, which is no time zone")
    if len(offsets) > 1:
        raise ValueError(f"is ambiguous: several zones are called {name}; add --timezone ZONE")
    return wall_clock.replace(tzinfo=timezone(next(iter(offsets)) or timedelta()))


@cache
def _offsets_by_name(year: int) -> dict[str | None, set[timedelta | None]]:
    offsets: dict[str | None, set[timedelta | None]] = {}
    for zone in map(ZoneInfo, available_timezones()):
        for season in (datetime(year, 1, 15, tzinfo=zone), datetime(year, 7, 15, tzinfo=zone)):
            offsets.setdefault(season.tzname(), set()).add(season.utcoffset())
    return offsets


def _offset_is_an_end(text: str, moment: datetime, zone: tzinfo | None) -> bool:
    """Whether what was read as a UTC offset is really the end of a range, as in 08:40-09:10."""
    offset = moment.utcoffset()
    if offset is None:
        return False
    if offset % timedelta(minutes=15) or not timedelta(hours=-12) <= offset <= timedelta(hours=14):
        return True
    hours = _RANGE.search(text)
    if not hours or zone is None or int(hours[1]) > int(hours[2]):
        return False
    return moment.replace(tzinfo=zone).utcoffset() != offset


def _seconds(moment: datetime, zone: tzinfo | None) -> int:
    if moment.tzinfo:
        return int(moment.timestamp())
    if zone is None:
        raise ValueError("has no UTC offset; name its zone, as in --timezone Europe/Berlin")
    early, late = (moment.replace(tzinfo=zone, fold=fold).timestamp() for fold in (0, 1))
    if early != late:
        fault = "came twice" if early < late else "was skipped"
        raise ValueError(f"{fault} when the clocks changed in {zone}; add its UTC offset")
    return int(early)
