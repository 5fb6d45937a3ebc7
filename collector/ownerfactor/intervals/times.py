"""Times as programs, spreadsheets and people write them. An ambiguous one is refused."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta, timezone, tzinfo

# Smaller numbers are not Unix times: they are a spreadsheet's day counts, or dates like 20240131.
EARLIEST = 315_532_800  # 1980

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:letters]: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for letters in (3, 4, 9)
}

_UNIX = re.compile(r"\+?(?P<whole>\d{1,20}|\d(?:[,.'\u2019\s]\d{3}){3})(?:[.,]\d*)?")
_SCIENTIFIC = re.compile(r"(?P<whole>\d[.,]\d{9})\d*e\+?0*9")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?e\+?\d+")
_CLOCK = r"""
    (?:(?:t|,?\s+)(?P<hour>\d\d?)
       (?:[:.]?(?P<minute>\d\d)(?:[:.]?(?P<second>\d\d)(?:[.,]\d+)?)?)?
       \s*(?:(?P<half>[ap])\.?m\.?)?
       \s*(?P<offset>(?:z|utc|gmt)?(?P<hours>[+-]\d\d?)(?::?(?P<minutes>[0-5]\d))?|z|utc|gmt)?
    )?"""
_FORMS = [
    re.compile(date + _CLOCK, re.VERBOSE)
    for date in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
        r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})",
        r"(?P<first>\d\d?)[-/](?P<next>\d\d?)[-/](?P<year>\d{4})",
        r"(?P<day>\d\d?)[-\s](?P<month>[a-z]{3,9})[-\s](?P<year>\d{4})",
        r"(?P<month>[a-z]{3,9})\s(?P<day>\d\d?),?\s(?P<year>\d{4})",
    )
]
_DAY_AND_MONTH = re.compile(r"\s*(\d\d?)[-/](\d\d?)[-/]\d{4}")


class DayOrMonth(ValueError):
    """A date such as 01/02/2024, in a file whose order of day and month is not known."""


def iso(unix_time: int) -> str:
    return f"{datetime.fromtimestamp(unix_time, timezone.utc):%Y-%m-%dT%H:%M:%SZ}"


def day_comes_first(cells: Iterable[str]) -> bool | None:
    """Whether a file's dates such as 01/02/2024 start with the day; None if they do not show."""
    pairs = {(int(m[1]), int(m[2])) for cell in cells if (m := _DAY_AND_MONTH.match(cell))}
    day_first = any(first > 12 for first, _ in pairs)
    month_first = any(second > 12 for _, second in pairs)
    return None if day_first == month_first else day_first


def parse_time(text: str, zone: tzinfo | None, day_first: bool | None = None) -> int:
    """Whole Unix seconds. A ValueError's words follow the quoted text in a message."""
    if len(text) == 10 and text.isdecimal():  # nearly every cell of a large trace
        seconds = int(text)
    else:
        seconds = _parse(text.strip().lower(), zone, day_first)
    if seconds < EARLIEST:
        raise ValueError("is before 1980; write Unix seconds, or a time like 2024-01-31T08:30Z")
    return seconds


def _parse(text: str, zone: tzinfo | None, day_first: bool | None) -> int:
    for form in _FORMS:
        if match := form.fullmatch(text):
            return _moment(match.groupdict(), zone, day_first)
    if match := _UNIX.fullmatch(text) or _SCIENTIFIC.fullmatch(text):
        return int(re.sub(r"\D", "", match["whole"]))
    if _ROUNDED.fullmatch(text):
        raise ValueError("was rounded by a spreadsheet; format the column to show every digit")
    raise ValueError("is not a time; write Unix seconds, or a time like 2024-01-31T08:30Z")


def _moment(parts: dict[str, str], zone: tzinfo | None, day_first: bool | None) -> int:
    try:
        wall_clock = _midnight(parts, day_first) + _time_of_day(parts)
        if parts["offset"]:
            return int(wall_clock.replace(tzinfo=_offset(parts)).timestamp())
    except DayOrMonth:
        raise
    except (ValueError, OverflowError):
        raise ValueError("is not a real date and time") from None
    if zone is None:
        raise ValueError("has no UTC offset; name its zone, as in --timezone Europe/Berlin")
    early, late = (wall_clock.replace(tzinfo=zone, fold=fold).timestamp() for fold in (0, 1))
    if early != late:
        fault = "came twice" if early < late else "was skipped"
        raise ValueError(f"{fault} when the clocks changed in {zone}; add its UTC offset")
    return int(early)


def _midnight(parts: dict[str, str], day_first: bool | None) -> datetime:
    if "first" not in parts:
        day, month = parts["day"], parts["month"]
    elif day_first is None:
        raise DayOrMonth("is ambiguous: the day or the month may come first; write YYYY-MM-DD")
    else:
        day, month = (parts["first"], parts["next"])[:: 1 if day_first else -1]
    return datetime(int(parts["year"]), _MONTH_NUMBERS.get(month) or int(month), int(day))


def _time_of_day(parts: dict[str, str]) -> timedelta:
    hour, minute, second = (int(parts[name] or 0) for name in ("hour", "minute", "second"))
    if parts["half"] and hour <= 12:
        hour = hour % 12 + (12 if parts["half"] == "p" else 0)
    if minute > 59 or second > 59 or (hour, minute, second) > (24, 0, 0):
        raise ValueError
    return timedelta(hours=hour, minutes=minute, seconds=second)


def _offset(parts: dict[str, str]) -> timezone:
    hours = parts["hours"] or "+0"
    minutes = hours[0] + (parts["minutes"] or "0")
    return timezone(timedelta(hours=int(hours), minutes=int(minutes)))
