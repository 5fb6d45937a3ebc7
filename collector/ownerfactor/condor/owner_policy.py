"""What the site's IS_OWNER goes by."""

import re
from collections.abc import Mapping

_INPUT_AND_LOAD = re.compile(r"(keyboard|console)idle|\w*loadavg|state|activity|dynamicslot")
_KEYWORDS = {"start", "ifthenelse", "true", "false", "undefined", "is", "isnt"}
# IS_OWNER is asked with no job in view, so what follows this does not count. Our policies use it.
_WITH_NO_JOB = re.compile(r"\(target\.\w+ =\?= undefined\) \|\|")


def has_owner_policy(knobs: Mapping[str, str]) -> bool:
    return knobs.get("IS_OWNER", "").strip("() ").lower() != "false"


def goes_by_input_and_load(knobs: Mapping[str, str]) -> bool:
    """As HTCondor's own policies do. False if it names anything else, such as the time of day."""
    policy = knobs.get("IS_OWNER", "").lower()
    if "start" in policy:
        policy += " " + knobs.get("START", "").lower()
    policy = _WITH_NO_JOB.sub("\0", re.sub(r'"[^"]*"', "", policy))
    groups = 1
    while groups:  # from the innermost brackets outwards
        policy, groups = re.subn(r"\((?:\0[^()]*|([^()]*))\)", r" \1 ", policy)
    names = set(re.findall(r"(?<![\w.])(?!target\.)(?:my\.)?([a-z_]\w*)", policy))
    return all(map(_INPUT_AND_LOAD.fullmatch, names - _KEYWORDS))
