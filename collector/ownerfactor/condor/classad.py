"""ClassAd text, as a startd reads it from a cron job."""

import math
from collections.abc import Mapping
from typing import NamedTuple

Plain = bool | int | float | str


class Expression(NamedTuple):
    """A ClassAd expression, with a plain value to show in its place."""

    text: str
    plain: Plain  # what it comes to when no job is being matched


class Expiring(NamedTuple):
    """A value that turns undefined at a set time.

    A startd keeps a dead cron's last output for ever, so the value itself must run out.
    """

    value: Plain | Expression
    until: int


Value = Plain | Expression | Expiring | None


def render(values: Mapping[str, Value]) -> str:
    return "".join(f"{name} = {literal(value)}\n" for name, value in values.items())


def literal(value: Value) -> str:
    if isinstance(value, Expiring):
        return f"ifThenElse(time() < {value.until}, {literal(value.value)}, undefined)"
    if isinstance(value, Expression):
        return value.text
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str):
        return quote(value)
    # ClassAds would take Python's nan and inf for the names of attributes.
    return "undefined" if value is None or not math.isfinite(value) else repr(value)


def quote(text: str) -> str:
    """A ClassAd string: one line of ASCII, with no escapes, as old and new syntax differ there."""
    safe = "".join(c if " " <= c <= "~" else " " if c.isspace() else "?" for c in text[:1000])
    return '"' + safe.replace("\\", "/").replace('"', "'") + '"'


def plain(values: Mapping[str, Value]) -> dict[str, Plain]:
    """The values as they stand now, for people and for JSON."""
    fresh = {name: v.value if isinstance(v, Expiring) else v for name, v in values.items()}
    return {
        name: value.plain if isinstance(value, Expression) else value
        for name, value in fresh.items()
        if value is not None
    }
