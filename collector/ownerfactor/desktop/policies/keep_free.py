"""`ownerfactor mine keep-free`: start no job, and let the running ones retire."""

from ownerfactor.base.settings import Setting, length
from ownerfactor.desktop.policies.policy import Policy, starting_only_if

KEEP_FREE_LIMIT = Setting(
    "OWNERFACTOR_KEEP_FREE_LIMIT",
    "8h",
    length("0", "1w"),
    "For how long at a time whoever sits at the screen can use `mine keep-free`. With 0, only the "
    "owners can use it.",
    metavar="LENGTH",
)

_CONFIG = f"""
{starting_only_if("MY.OwnerKeepFree =!= true")}
# The startd does not look at PREEMPT for a busy job while WANT_SUSPEND is true. Once the job is
# retiring, the site's own policy suspends it as before.
WANT_SUSPEND = ($(WANT_SUSPEND)) && !(MY.OwnerKeepFree =?= true && Activity == "Busy")
PREEMPT = ($(PREEMPT)) || MY.OwnerKeepFree =?= true
"""

KEEP_FREE = Policy((KEEP_FREE_LIMIT,), _CONFIG)
