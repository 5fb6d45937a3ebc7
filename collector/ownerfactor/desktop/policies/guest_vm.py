"""Guest VM: the host must say that it is idle. Unknown counts as busy."""

from collections.abc import Mapping

from ownerfactor.base.settings import BadSetting
from ownerfactor.desktop.policies.policy import Policy, yielding
from ownerfactor.desktop.sources import SIGNALS
from ownerfactor.desktop.sources.busy_file import BUSY_FILE


def _check(knobs: Mapping[str, str]) -> None:
    if "busy" not in SIGNALS.read(knobs):
        raise BadSetting(BUSY_FILE.knob, f"is set, so {SIGNALS.knob} must include busy")


GUEST_VM = Policy(
    (BUSY_FILE,),
    yielding(when="MY.OwnerHostBusy =!= false", until="MY.OwnerHostBusy =?= false"),
    _check,
    follows_live_values=True,
)
