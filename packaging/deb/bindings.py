"""The part of the `rrdtool` bindings that ownerfactor uses, through ctypes.

The Debian package has this in their place. The bindings on PyPI must be compiled for each Python,
and Debian's python3-rrdtool kills the process whenever a fetch fails.
"""

import ctypes as c
import math
import os
from typing import Any

try:
    _lib = c.CDLL("librrd.so.8")
except OSError as error:
    raise ImportError(error) from None

# Wide enough for a 64-bit time_t. Where that has 32 bits, the zeroed upper half stays unused.
_Time = c.c_int64


class OperationalError(Exception):
    """librrd's own message."""


class _Blob(c.Structure):
    _fields_ = (("size", c.c_ulong), ("data", c.c_void_p))


class _Value(c.Union):
    # In the order of rrd_info_type_t.
    _fields_ = (
        ("real", c.c_double),
        ("count", c.c_ulong),
        ("text", c.c_char_p),
        ("whole", c.c_int),
        ("blob", _Blob),
    )


class _Info(c.Structure):
    _fields_ = (("key", c.c_char_p), ("type", c.c_int), ("value", _Value), ("next", c.c_void_p))


_lib.rrd_get_error.restype = c.c_char_p
_lib.rrd_info.restype = _lib.rrd_graph_v.restype = c.c_void_p
_lib.rrd_info_free.argtypes = _lib.rrd_freemem.argtypes = (c.c_void_p,)


def create(*arguments: str) -> None:
    if _call("create", arguments):
        raise _error()


def update(*arguments: str) -> None:
    if _call("update", arguments):
        raise _error()


def info(*arguments: str) -> dict[str, Any]:
    return _as_dict(_call("info", arguments))


def graphv(*arguments: str) -> dict[str, Any]:
    return _as_dict(_call("graph_v", arguments))


def fetch(
    *arguments: str,
) -> tuple[tuple[int, int, int], tuple[str, ...], list[tuple[float | None, ...]]]:
    start, end, step, width = _Time(), _Time(), c.c_ulong(), c.c_ulong()
    names, data = c.POINTER(c.c_void_p)(), c.POINTER(c.c_double)()
    if _call("fetch", arguments, *map(c.byref, (start, end, step, width, names, data))):
        raise _error()  # librrd has freed what it allocated
    try:
        values = data[: (end.value - start.value) // step.value * width.value]
        if math.isnan(sum(values)):
            values = list(map(_known, values))
        rows = list(zip(*[iter(values)] * width.value, strict=True))
        columns = tuple(c.string_at(name).decode() for name in names[: width.value])
        return (start.value, end.value, step.value), columns, rows
    finally:
        for block in (*names[: width.value], names, data):
            _lib.rrd_freemem(block)


def _call(command: str, arguments: tuple[str, ...], *results: object) -> Any:
    # librrd's parsers write into their arguments, so each gets a buffer of its own.
    words = [c.create_string_buffer(os.fsencode(word)) for word in (command, *arguments)]
    argv = (c.c_void_p * (len(words) + 1))(*map(c.addressof, words))
    _lib.rrd_clear_error()
    return getattr(_lib, f"rrd_{command}")(len(words), argv, *results)


def _error() -> OperationalError:
    message = _lib.rrd_get_error().decode(errors="replace")
    _lib.rrd_clear_error()
    return OperationalError(message)


def _as_dict(first: int | None) -> dict[str, Any]:
    if not first:
        raise _error()
    entries, address = {}, first
    try:
        while address:
            entry = _Info.from_address(address)
            entries[entry.key.decode()] = _plain(
                getattr(entry.value, _Value._fields_[entry.type][0])
            )
            address = entry.next
        return entries
    finally:
        _lib.rrd_info_free(first)


def _plain(value: float | bytes | _Blob) -> float | str | bytes | None:
    if isinstance(value, _Blob):
        return c.string_at(value.data, value.size)
    return value.decode() if isinstance(value, bytes) else _known(value)


def _known(value: float) -> float | None:
    return None if math.isnan(value) else value
