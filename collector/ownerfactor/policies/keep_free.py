"""`ownerfactor mine keep-free`: start no job, and let the running ones retire."""

from ownerfactor.policies.policy import Policy, starting_only_if
from ownerfactor.settings import Setting, length, optional

KEEP_FREE_LIMIT = Setting(
    "OWNERFACTOR_KEEP_FREE_LIMIT",
    "",
    optional(length("0", "1w")),
    "Switches on `mine keep-free`, and lets whoever sits at the screen use it for this long. "
    "With 0, which `--owner` implies, only the owners can.",
    metavar="LENGTH",
)

_CONFIG = f"""
{starting_only_if("MY.OwnerKeepFree =!= true")}
# The startd does not look at PREEMPT for a busy job while WANT_SUSPEND is true. Once the job is
# retiring, the site's own policy suspends it as before.
WANT_SUSPEND = ($(WANT_SUSPEND)) && !(MY.OwnerKeepFree =?= true && Activity == "Busy")
PREEMPT = ($(PREEMPT)) || MY.OwnerKeepFree =?= true
"""

KEEP_FREE = Policy((KEEP_FREE_LIMIT,), _CONFIG, follows_live_values=True)
