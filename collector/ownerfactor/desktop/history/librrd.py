"""Calling librrd, around its ways with times and file names."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import tzset
from typing import Any

from ownerfactor.base.errors import LibraryMissing

try:
    import rrdtool

    _why_missing = ""
except ImportError as error:
    _why_missing = str(error)

# With this set, librrd hands updates to a daemon and reports success.
os.environ.pop("RRDCACHED_ADDRESS", None)

_ANCHOR = 948_369_600  # 2000-01-20, 12:00 UTC, when no zone was changing its clocks
_LARGEST_TERM = 2_000_000_000  # It reads each as a C int.


class Failure(Exception):
    """What librrd said, which can be nothing."""


def require() -> None:
    if _why_missing:
        raise LibraryMissing(
            "RRDtool's library cannot be loaded: install the package librrd8 (librrd8t64 on "
            f"Debian 13 and Ubuntu 24.04, rrdtool on Red Hat). The loader said: {_why_missing}"
        )


def call(function: str, *arguments: str) -> Any:
    require()
    tzset()  # Only one half of its round trip through local time notices a change of zone.
    try:
        return getattr(rrdtool, function)(*arguments)
    except (rrdtool.OperationalError, UnicodeError, SystemError) as error:
        raise Failure(str(error)) from None


def time(unix_time: int) -> str:
    """A Unix time as librrd's argument: a safe date, plus seconds.

    librrd takes the date to local time and back, which would fail in a repeated hour.
    """
    whole, rest = divmod(abs(unix_time - _ANCHOR), _LARGEST_TERM)
    sign = "-" if unix_time < _ANCHOR else "+"
    return f"{_ANCHOR}" + "".join(f"{sign}{term}s" for term in [_LARGEST_TERM] * whole + [rest])


def name_of(descriptor: int) -> str:
    """A name for an open file. The binding dies of a path not in UTF-8, and follows links."""
    return f"/proc/self/fd/{descriptor}"


@contextmanager
def name_in(directory: Path, name: str) -> Iterator[str]:
    """A name, as safe as those of `name_of`, for a file that librrd is to create."""
    descriptor = os.open(directory, os.O_PATH)
    try:
        yield f"{name_of(descriptor)}/{name}"
    finally:
        os.close(descriptor)
