"""The right that the live cron needs on versions of HTCondor that do not push its values."""

from collections.abc import Mapping

from ownerfactor.condor.version import CRON_NOT_PUSHED

_TOOL = "OwnerFactorPushTool"
# condor_update_machine_ad needs WRITE. A cron does not get the daemons' own session, so it proves
# who it is through the file system, which works only on this machine.
GRANT = (
    "ALLOW_WRITE_STARTD = $(ALLOW_WRITE_STARTD:$(ALLOW_WRITE)) condor@$(UID_DOMAIN)/$(IP_ADDRESS)"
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
