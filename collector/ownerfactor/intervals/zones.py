"""Time zones by name."""

from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones


def parse_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError("a time zone such as Europe/Berlin or UTC") from None


def abbreviated(wall_clock: datetime, name: str, zone: tzinfo | None) -> datetime:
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
