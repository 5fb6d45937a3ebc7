"""The drop-in that `setup execute` writes, and the options that go into it."""

from collections.abc import Mapping
from typing import Any

from ownerfactor.admin import account, dropins
from ownerfactor.base import settings
from ownerfactor.base.settings import Setting
from ownerfactor.condor.version import CRON_NOT_PUSHED
from ownerfactor.desktop import policies
from ownerfactor.desktop.policies import placement
from ownerfactor.desktop.setup import owners, service
from ownerfactor.desktop.setup.overrides import base_texts

OPTIONS: tuple[Setting[Any], ...] = (
    settings.STATE_DIR,
    settings.INTERVAL,
    *owners.OPTIONS,
    placement.REUSE_CHANCE,
    *policies.SETTINGS,
)

_TOOL = "OwnerFactorPushTool"
# condor_update_machine_ad needs WRITE. A cron does not get the daemons' own session, so it proves
# who it is through the file system, which works only on this machine.
GRANT = (
    "ALLOW_WRITE_STARTD = $(ALLOW_WRITE_STARTD:$(ALLOW_WRITE)) condor@$(UID_DOMAIN)/$(IP_ADDRESS)"
)


def text(options: Mapping[str, str]) -> str:
    defaults = {s.knob: s.default for s in OPTIONS if s.default}
    return dropins.compose(
        "execute",
        *dropins.with_options(options, defaults),
        f"OwnerFactorPrograms = {dropins.argument_path(account.programs_dir())}\n"
        f"OwnerFactorLiveScript = {dropins.argument_path(dropins.shipped('cron/live.sh'))}",
        *base_texts(under_master=not service.has_systemd()),
        push_text(),
        placement.CONFIG,
        "## Policies, each off until its knob is set",
        *(policy.text() for policy in policies.POLICIES),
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
