"""What every policy is. A new one is a Policy, and a line in POLICIES."""

from collections.abc import Callable, Mapping
from textwrap import indent
from typing import Any, NamedTuple

from ownerfactor.base.settings import Setting, switch

# The drop-in lists here the switches that were on when it was read.
IN_FORCE = "OwnerFactorPolicies"
# With no job in view, no clause of ours changes START. Otherwise IS_OWNER would turn true, and the
# sampler would record our own refusals as the owner's visits.
NO_JOB = "(TARGET.JobUniverse =?= undefined)"


class Policy(NamedTuple):
    settings: tuple[Setting[Any], ...]  # the first one switches it on
    config: str  # what it then adds to the startd's configuration
    check: Callable[[Mapping[str, str]], None] = lambda knobs: None  # raises BadSetting
    follows_live_values: bool = False

    @property
    def knob(self) -> str:
        return self.settings[0].knob

    def is_on(self, knobs: Mapping[str, str]) -> bool:
        return knobs.get(self.knob, "").lower() not in ("", "false")

    def text(self) -> str:
        test = f"$({self.knob})" if self.settings[0].parse is switch else f"defined {self.knob}"
        body = f"{IN_FORCE} = $({IN_FORCE}) {self.knob}\n{self.config.strip()}"
        return f"if {test}\n{indent(body, '  ')}\nendif"


def starting_only_if(condition: str) -> str:
    """The line that adds a condition to START. Whatever the site refuses stays refused."""
    return f"START = ($(START)) && ({NO_JOB} || {condition})"


def yielding(when: str, until: str) -> str:
    """Hold jobs back, suspend them, and evict them after MaxSuspendTime."""
    return f"""\
{starting_only_if(until)}
WANT_SUSPEND = ($(WANT_SUSPEND)) || {when}
SUSPEND = ($(SUSPEND)) || {when}
CONTINUE = ($(CONTINUE)) && {until}
PREEMPT = ($(PREEMPT)) || \\
  (Activity == "Suspended" && !({until}) && $(ActivityTimer) > $(MaxSuspendTime))"""
