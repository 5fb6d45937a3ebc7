"""The startd's policies. Each is off until its knob is set."""

from ownerfactor.desktop.policies.guest_vm import GUEST_VM
from ownerfactor.desktop.policies.keep_free import KEEP_FREE
from ownerfactor.desktop.policies.keep_suspended import KEEPING_SUSPENDED
from ownerfactor.desktop.policies.lending import DAY_AND_NIGHT, EVICTING_SURPLUS, LENDING_SPARE_CPUS
from ownerfactor.desktop.policies.placement import STRICT_GATE
from ownerfactor.desktop.policies.true_load import TRUE_LOAD

# In the drop-in's order: a policy may use the macros of those before it.
POLICIES = (
    STRICT_GATE,
    TRUE_LOAD,
    GUEST_VM,
    DAY_AND_NIGHT,
    EVICTING_SURPLUS,
    LENDING_SPARE_CPUS,
    KEEP_FREE,
    KEEPING_SUSPENDED,
)
SETTINGS = tuple(setting for policy in POLICIES for setting in policy.settings)
