"""Numbers and times, as people read them."""

import time
from collections.abc import Collection

from ownerfactor.base.levels import DAY, HOUR, MINUTE

_LONGEST_NAME = 255  # of a host; anyone can advertise a longer one
_MOST_NAMED = 10


def duration(seconds: float) -> str:
    """A length in words, in the largest unit that gives at least two of it, or exactly one."""
    seconds = round(seconds)  # Sums of stored shares are a little off.
    for unit, size in (("day", DAY), ("hour", HOUR), ("minute", MINUTE)):
        if seconds >= 2 * size or (seconds == size and size != DAY):
            return count(round(seconds / size, 1), unit)
    return count(seconds, "second")


def brief(seconds: float) -> str:
    """A length for a table's cell, such as `3 h`."""
    for unit, size in (("d", DAY), ("h", HOUR), ("min", MINUTE)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} s"


def count(number: float, noun: str) -> str:
    return f"{number:,.10g} {noun}{'' if number == 1 else 's'}"


def moment(unix_time: float) -> str:
    return time.strftime("%a %d %b %Y, %H:%M", time.localtime(unix_time))


def zone(*unix_times: float) -> str:
    """The local zone at these times: `CET (UTC+01:00)`, or both names across a clock change."""
    names = []
    for local in map(time.localtime, unix_times):
        offset = time.strftime("%z", local)
        plain = local.tm_zone == "UTC"
        names.append("UTC" if plain else f"{local.tm_zone} (UTC{offset[:3]}:{offset[3:]})")
    return " and ".join(dict.fromkeys(names))


def one_line(text: str) -> str:
    """The text with spaces for control characters, which would cut or break a title."""
    return "".join(char if char.isprintable() else " " for char in text)


def printable(text: str) -> str:
    """The text with control characters spelled out, so that they cannot act on the terminal."""
    return text if text.isprintable() else "".join(map(_spelled_out, text))


def _spelled_out(character: str) -> str:
    return character if character.isprintable() else ascii(character)[1:-1]


def percent(share: float, places: int = 0) -> str:
    """A share as a percentage, never rounded to a false 0% or 100%."""
    step = 0.01 / 10**places
    if 0 < round(share, 9) <= step / 2:
        return f"<{step:.{places}%}"
    if 1 - step / 2 <= round(share, 9) < 1:
        return f">{1 - step:.{places}%}"
    return f"{share:.{places}%}"


def listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def some_of(names: Collection[str]) -> str:
    """The first few names in alphabetical order, and how many more there are."""
    shown = ", ".join(shortened(name, _LONGEST_NAME) for name in sorted(names)[:_MOST_NAMED])
    return shown + (f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else "")


def shortened(text: str, width: int) -> str:
    text = printable(text)
    return text if len(text) <= width else text[: width - 3] + "..."


def capital(text: str) -> str:
    """The text with a capital first letter. Unlike `str.capitalize`, it keeps the rest."""
    return text[:1].upper() + text[1:]


def clock(unix_time: float) -> str:
    return time.strftime("%H:%M", time.localtime(unix_time))
