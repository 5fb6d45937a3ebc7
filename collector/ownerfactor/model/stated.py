"""Lengths as people write them in a submit file: 7200, "7200", "2d", "1h 30m" or "08:00:00".

Anything else states no length, rather than a wrong one. `seconds_in` and `seconds_macro` are one
rule, for Python and for HTCondor.
"""

import re

from ownerfactor.base.levels import DAY, HOUR, MINUTE, WEEK

_LONGEST = 10**9
_NUMBER = "[0-9]+([.][0-9]+)?"
_CLOCK = "^ *[0-9]+:[0-5][0-9]:[0-5][0-9] *$"  # "08:00" could be hours, or minutes
_UNITS = {
    "w(eeks?)?": WEEK,
    "d(ays?)?": DAY,
    "h(ours?|rs?)?": HOUR,
    "m(inutes?|ins?)?": MINUTE,
    "s(econds?|ecs?)?": 1,
}
_WITH_UNITS = "^ *" + "".join(f"({_NUMBER} *{unit} *)?" for unit in _UNITS) + "$"
_BARE = f"^ *{_NUMBER} *$"


def seconds_in(value: str) -> float | None:
    """The length that an attribute states, from its value as HTCondor prints it."""
    text = value.strip().strip('"').lower()
    if re.match(_BARE, text) or re.fullmatch(f"{_NUMBER}e[-+]?[0-9]+", value.lower()):
        seconds = float(text)
    elif re.match(_CLOCK, text):
        hours, minutes, rest = map(float, text.split(":"))
        seconds = hours * HOUR + minutes * MINUTE + rest
    elif re.match(_WITH_UNITS, text):
        sizes = {unit[0]: size for unit, size in _UNITS.items()}
        seconds = sum(float(n) * sizes[u] for n, u in re.findall("([0-9.]+) *([a-z])", text))
    else:
        return None
    return min(seconds, _LONGEST) or None


def seconds_macro(attribute: str, otherwise: object) -> str:
    """The lines of a job transform that put the attribute's seconds in $(of_ATTRIBUTE)."""
    text = '"$(of_text)"'
    # real() reads the number at the start of a text, and ignores whatever follows.
    with_units = " + ".join(
        f'ifThenElse(regexp("[0-9] *{unit[0]}", {text}), '
        f'{size} * real(replace("^.+?(?=[0-9.]+ *{unit[0]})", " $(of_text)", "")), 0)'
        for unit, size in _UNITS.items()
    )
    clock = " + ".join(
        f'{size} * real(split({text}, ":")[{index}])'
        for index, size in enumerate((HOUR, MINUTE, 1))
    )
    is_number = f'isInteger({attribute}) || isReal({attribute}) || regexp("{_BARE}", {text})'
    # With no quote or $ left in it, the user's text can only be text.
    tame = f'replaceAll("[^0-9a-z.: ]", toLower(string({attribute})), "?")'
    return f"""\
of_{attribute} = {otherwise}
if defined MY.{attribute}
  EVALMACRO of_text ifThenElse(isString({attribute}), {tame}, "?")
  EVALMACRO of_seconds ifThenElse({is_number}, real({attribute}), \\
    ifThenElse(regexp("{_CLOCK}", {text}), {clock}, \\
    ifThenElse(regexp("{_WITH_UNITS}", {text}), {with_units}, 0)))
  EVALMACRO of_{attribute} \\
    ifThenElse(($(of_seconds) > 0) =?= true, min({{$(of_seconds), {_LONGEST}}}), {otherwise})
endif"""
