"""The strict gate: take a job only if it is likely to finish, even if the machine stays idle."""

from ownerfactor.base.settings import Setting, number, optional
from ownerfactor.desktop.policies.policy import Policy, starting_only_if

MIN_CHANCE = Setting(
    "OWNERFACTOR_MIN_CHANCE",
    "",
    optional(number(0, 1)),
    "Start a job only if its chance is at least this, even if no other job wants the machine.",
    metavar="P",
)

STRICT_GATE = Policy(
    (MIN_CHANCE,), starting_only_if('$(OwnerChanceHere) >= real("$(OWNERFACTOR_MIN_CHANCE)")')
)
