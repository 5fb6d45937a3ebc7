"""ClassAd text, as a startd reads it from a cron job."""

import math
from collections.abc import Mapping
from typing import NamedTuple

Plain = bool | int | float | str


class Expression(NamedTuple):
    text: str
    plain: Plain  # what it comes to when no job is being matched


class Expiring(NamedTuple):
    """Turns undefined by itself, because a startd keeps a dead cron's last output for ever."""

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
    """One line of ASCII with no escapes, since old and new ClassAd syntax disagree on them."""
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
