"""Finding what a site's later files take away from the execute drop-in."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ownerfactor.admin import dropins
from ownerfactor.admin.dropins import shipped
from ownerfactor.condor.knobs import read_knobs, read_origins
from ownerfactor.desktop.policies import POLICIES
from ownerfactor.desktop.policies.policy import IN_FORCE

FIX = f"move that line to a file that is read before {dropins.EXECUTE_FILE}"
# KNOB = $(KNOB) OURS, or KNOB = ($(KNOB)) OURS
_ADDITION = re.compile(r"^ *(\w+) = \(?\$\(\1\)\)?(.+)$", re.MULTILINE)


class Override(NamedTuple):
    knob: str
    harm: str
    place: str

    def __str__(self) -> str:
        return f"{self.knob} {self.harm}, at {self.place}"


def overrides() -> list[Override]:
    """Each part of the installed drop-in that is not in force."""
    origins = read_origins()
    return [
        Override(knob, harm, origins.get(knob, "an unknown place"))
        for knob, harm in dict(_losses(read_knobs(), read_knobs(expanded=False))).items()
    ]


def _losses(knobs: Mapping[str, str], written: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    texts = base_texts(under_master=dropins.MASTER_DAEMON in knobs)
    for policy in POLICIES:
        if policy.knob in knobs.get(IN_FORCE.upper(), "").split():
            texts.append(policy.config)
        elif policy.is_on(knobs):
            yield policy.knob, "is set too late to switch its policy on"
    for knob, ours in _ADDITION.findall("\n".join(texts).replace("\\\n", "")):
        if _squeezed(ours) not in _squeezed(written.get(knob.upper(), "")):
            yield knob, "is set anew without ownerfactor's part"


def _squeezed(text: str) -> str:
    return "".join(text.lower().split())


def base_texts(under_master: bool) -> list[str]:
    """What the execute drop-in holds whatever the options are."""
    names = (
        ["cron/execute.conf", "desktop/setup/under-master.conf"]
        if under_master
        else ["cron/execute.conf"]
    )
    return [shipped(name).read_text() for name in names]
