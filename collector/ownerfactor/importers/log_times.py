"""The time at the start of a line of an HTCondor log, in each form that its knobs can give."""

import re
from datetime import datetime, timezone, tzinfo

from ownerfactor.levels import DAY, HOUR

STAMP = re.compile(
    r"""(?P<second>(?P<unix>\d{10})
        | (?:(?P<iso>\d{4}-\d\d-\d\d) | (?P<month>\d\d)/(?P<day>\d\d)(?:/(?P<year>(?:\d\d){1,2}))?)
          [T ](?P<clock>\d\d:\d\d:\d\d)
        )(?:\.\d+)?(?:[ ]?(?P<offset>Z|[+-]\d\d:?\d\d))?(?=\s)""",
    re.VERBOSE,
)
HALF_A_YEAR = 183 * DAY


def unix_time(stamp: re.Match[str], zone: tzinfo | None, before: int) -> int:
    """Raises ValueError for a date that does not exist.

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


def lacks_year(stamp: re.Match[str]) -> bool:
    return bool(stamp["month"]) and not stamp["year"]


def _year(stamp: re.Match[str], before: int) -> int:
    if stamp["year"]:
        year = int(stamp["year"])
        return year if year > 99 else year + (2000 if year < 69 else 1900)
    earliest = datetime.fromtimestamp(before - HALF_A_YEAR, timezone.utc)
    is_next_year = (int(stamp["month"]), int(stamp["day"])) < (earliest.month, earliest.day)
    return earliest.year + is_next_year
