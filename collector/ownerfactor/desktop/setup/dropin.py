"""The drop-in that `setup execute` writes, and what a site's later files take away from it."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ownerfactor.admin import account, dropins
from ownerfactor.admin.dropins import shipped
from ownerfactor.base import settings
from ownerfactor.base.settings import Setting
from ownerfactor.condor.knobs import read_knobs, read_origins
from ownerfactor.condor.version import CRON_NOT_PUSHED
from ownerfactor.desktop.policies import POLICIES, SETTINGS, placement
from ownerfactor.desktop.policies.policy import IN_FORCE
from ownerfactor.desktop.setup import owners, service

EXECUTE_FILE = "zz-ownerfactor.conf"  # named to be read last, since it adds to the site's policy
CRON_JOB = "ownerfactor"
MASTER_DAEMON = "OWNER_SAMPLER"  # the sampler's name under condor_master, where there is no systemd

OPTIONS: tuple[Setting[Any], ...] = (
    settings.STATE_DIR,
    settings.INTERVAL,
    *owners.OPTIONS,
    placement.REUSE_CHANCE,
    *SETTINGS,
)

_TOOL = "OwnerFactorPushTool"
# condor_update_machine_ad needs WRITE. A cron does not get the daemons' own session, so it proves
# who it is through the file system, which works only on this machine.
GRANT = (
    "ALLOW_WRITE_STARTD = $(ALLOW_WRITE_STARTD:$(ALLOW_WRITE)) condor@$(UID_DOMAIN)/$(IP_ADDRESS)"
)

OVERRIDE_FIX = f"move that line to a file that is read before {EXECUTE_FILE}"
# KNOB = $(KNOB) OURS, or KNOB = ($(KNOB)) OURS
_ADDITION = re.compile(r"^ *(\w+) = \(?\$\(\1\)\)?(.+)$", re.MULTILINE)


def text(options: Mapping[str, str]) -> str:
    defaults = {s.knob: s.default for s in OPTIONS if s.default}
    return dropins.compose(
        "execute",
        *dropins.with_options(options, defaults),
        f"OwnerFactorPrograms = {dropins.argument_path(account.programs_dir())}\n"
        f"OwnerFactorLiveScript = {dropins.argument_path(shipped('cron/live.sh'))}",
        *_base_texts(under_master=not service.has_systemd()),
        push_text(),
        placement.CONFIG,
        "## Policies, each off until its knob is set",
        *(policy.text() for policy in POLICIES),
    )


def push_text() -> str:
    versions = "".join(
        f"if version >= {first}\n  if ! version >= {fixed}\n"
        f"    {_TOOL} = $(BIN)/condor_update_machine_ad\n  endif\nendif\n"
        for first, fixed in CRON_NOT_PUSHED.ranges
    )
    return (
        f"## On these versions {CRON_NOT_PUSHED.harm}, so a tool does it\n\n"
        f"{versions}if defined {_TOOL}\n  {GRANT}\nendif"
    )


def needs_grant(knobs: Mapping[str, str]) -> bool:
    return bool(knobs.get(_TOOL.upper()))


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
    texts = _base_texts(under_master=MASTER_DAEMON in knobs)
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


def _base_texts(under_master: bool) -> list[str]:
    """The parts of the drop-in that are there whatever the options are."""
    texts = [shipped("cron/execute.conf").read_text()]
    if under_master:
        texts.append(shipped("desktop/setup/under-master.conf").read_text())
    return texts
