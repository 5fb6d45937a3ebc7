"""`ownerfactor mine keep-free`: start no job, and let the running ones retire."""

from ownerfactor.desktop.owner.requests import KEEP_FREE_LIMIT
from ownerfactor.desktop.policies.policy import Policy, starting_only_if

_CONFIG = f"""
{starting_only_if("MY.OwnerKeepFree =!= true")}
# The startd does not look at PREEMPT for a busy job while WANT_SUSPEND is true. Once the job is
# retiring, the site's own policy suspends it as before.
WANT_SUSPEND = ($(WANT_SUSPEND)) && !(MY.OwnerKeepFree =?= true && Activity == "Busy")
PREEMPT = ($(PREEMPT)) || MY.OwnerKeepFree =?= true
"""

KEEP_FREE = Policy((KEEP_FREE_LIMIT,), _CONFIG)
