"""`setup server`: tell the pool that this machine has no owner. It needs no sampler."""

from functools import partial

from ownerfactor.admin import dropins
from ownerfactor.admin.role import Changes, Plan, Role, install_dropin, remove_dropin
from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.condor.knobs import items_of, read_knobs
from ownerfactor.desktop.setup.dropin import CRON_JOB

_FILE = "zz-ownerfactor-server.conf"
_CONFIG = """\
OwnerFactor = 1.0
OwnerFreeChance = 1.0
STARTD_ATTRS = $(STARTD_ATTRS) OwnerFactor OwnerFreeChance"""


def _plan(_: Changes) -> Plan:
    if CRON_JOB in items_of(read_knobs(), "STARTD_CRON_JOBLIST"):
        raise OwnerFactorError(
            "this machine is set up as a desktop; first run: ownerfactor setup execute --remove"
        )
    text = dropins.compose("server", _CONFIG)
    return Plan(text, partial(install_dropin, _FILE, text))


SERVER = Role("server", "runs jobs and has no owner", _plan, partial(remove_dropin, _FILE), ())
