"""The gate: take a job only if it is likely to finish. START never evicts a running job."""

from ownerfactor.policies.policy import Policy, starting_only_if
from ownerfactor.settings import Setting, number, optional

MIN_CHANCE = Setting(
    "OWNERFACTOR_MIN_CHANCE",
    "",
    optional(number(0, 1)),
    "Start a job only if its OwnerFreeChance is at least this.",
    metavar="P",
)

GATE = Policy(
    (MIN_CHANCE,),
    starting_only_if('(MY.OwnerFreeChance ?: 0) >= real("$(OWNERFACTOR_MIN_CHANCE)")'),
)
