"""The drop-in that `setup execute` writes, and the options that go into it."""

from collections.abc import Mapping
from typing import Any

from ownerfactor import policies, settings
from ownerfactor.install import account, dropins, owners, push, service
from ownerfactor.policies import placement
from ownerfactor.settings import Setting

OPTIONS: tuple[Setting[Any], ...] = (
    settings.STATE_DIR,
    settings.INTERVAL,
    *owners.OPTIONS,
    placement.REUSE_CHANCE,
    *policies.SETTINGS,
)


def text(options: Mapping[str, str]) -> str:
    defaults = {s.knob: s.default for s in OPTIONS if s.default}
    return dropins.compose(
        "execute",
        *dropins.with_options(options, defaults),
        f"OwnerFactorPrograms = {dropins.argument_path(account.programs_dir())}\n"
        f"OwnerFactorLiveScript = {dropins.argument_path(dropins.shipped('live.sh'))}",
        *dropins.base_texts(under_master=not service.has_systemd()),
        push.push_text(),
        placement.CONFIG,
        "## Policies, each off until its knob is set",
        *(policy.text() for policy in policies.POLICIES),
    )
