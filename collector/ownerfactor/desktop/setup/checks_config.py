"""Checks of HTCondor's version, and of the startd's configuration and policy."""

import re

from ownerfactor.admin.checks import (
    MACHINE_RANK_FIX,
    WHY_NOT_MACHINE_RANK,
    Finding,
    Host,
    names_in,
    our_attribute_in,
)
from ownerfactor.base.settings import BadSetting
from ownerfactor.base.words import duration
from ownerfactor.condor import version as faults
from ownerfactor.condor.knobs import slot_types
from ownerfactor.condor.version import OLDEST_CHECKED, installed_version
from ownerfactor.desktop.history.sampler_lock import sampler_running
from ownerfactor.desktop.policies import POLICIES
from ownerfactor.desktop.sampler_state import blindness, read_sampler_state
from ownerfactor.desktop.setup.dropin import EXECUTE_FILE, OVERRIDE_FIX, overrides
from ownerfactor.desktop.setup.execute import SETUP_EXECUTE, check_knobs
from ownerfactor.model.stay import KEEP_SUSPENDED

_MACHINE_RANK = re.compile(r"(\w+\.)*(STARTD_|SLOT\d+_|SLOT_TYPE_\d+_)?RANK")
_NEW_SLOT = "DynamicSlot =?= true && KeyboardIdle < 0"
_NEW_SLOT_WORKAROUND = f"for `KeyboardIdle > N` in START write `(KeyboardIdle > N || {_NEW_SLOT})`"


def version(host: Host) -> Finding:
    installed = installed_version()
    name = "HTCondor " + ".".join(map(str, installed))
    if installed < OLDEST_CHECKED:
        return Finding("warn", f"{name} is too old to have been checked", "upgrade to 23 or later")
    stuck = faults.SUSPENDED_FOR_EVER
    has_jobs = host.is_execute or "SCHEDD" in host.listed("DAEMON_LIST")
    if has_jobs and (fixed := stuck.fixed_in(installed)):
        return Finding(
            "warn", f"in {name}, {stuck.harm}", f"upgrade to {fixed}, the access points first"
        )
    if not host.is_execute:
        return Finding("ok", f"{name} has no known fault on a host without a startd")

    late, new_slot = faults.CRON_LATE_IN_POLICY, faults.NEW_SLOT_NOT_IDLE
    if fixed := late.fixed_in(installed):
        live = any(policy.follows_live_values and policy.is_on(host.knobs) for policy in POLICIES)
        effect = "so jobs yield to the owner late" if live else "so `mine keep-free` acts late"
        return Finding(
            "fail" if live else "warn", f"in {name}, {late.harm}, {effect}", f"upgrade to {fixed}"
        )
    if (fixed := new_slot.fixed_in(installed)) and _refuses_new_slots(host):
        return Finding(
            "fail",
            f"in {name}, {new_slot.harm}, so this START lets no job in",
            f"upgrade to {fixed}, or {_NEW_SLOT_WORKAROUND}",
        )
    if new_slot.fixed_in(installed) or faults.CRON_NOT_PUSHED.fixed_in(installed):
        return Finding("ok", f"{name}; its known faults are worked around or do not apply")
    return Finding("ok", f"{name} has no known fault")


def knobs(host: Host) -> Finding:
    try:
        check_knobs(host.knobs)
    except BadSetting as error:
        place = host.place_of(error.knob)
        return Finding("fail", str(error), f"correct it {place}, then: {SETUP_EXECUTE}")
    if "OWNERFACTORPROGRAMS" in host.knobs and (losses := overrides()):
        fix = f"{OVERRIDE_FIX}, then: sudo condor_reconfig"
        return Finding("fail", "; ".join(map(str, losses)), fix)
    return Finding("ok", "our knobs are valid, and none is overridden")


def machine_rank(host: Host) -> Finding:
    for knob in filter(_MACHINE_RANK.fullmatch, host.knobs):
        if used := our_attribute_in(_with_published_values(host, host.knobs[knob])):
            return Finding(
                "fail",
                f"the startd's {knob} uses {used}, {WHY_NOT_MACHINE_RANK}",
                f"take it out {host.place_of(knob)}, {MACHINE_RANK_FIX}",
            )
    return Finding("ok", "the startd's RANK uses none of our attributes")


def _with_published_values(host: Host, expression: str) -> str:
    """The expression, followed by those of STARTD_ATTRS that it depends on."""
    unseen = set(host.listed("STARTD_ATTRS"))
    while used := unseen & names_in(expression):
        unseen -= used
        expression = " ".join([expression, *(host.knobs.get(name, "") for name in used)])
    return expression


def _refuses_new_slots(host: Host) -> bool:
    start = _with_published_values(host, host.knobs.get("START", "")).upper().replace(" ", "")
    tests_keyboard = "KEYBOARDIDLE" in names_in(start) and "KEYBOARDIDLE<0" not in start
    return tests_keyboard and _has_partitionable_slot(host)


def _has_partitionable_slot(host: Host) -> bool:
    kinds = slot_types(host.knobs)
    if not kinds:  # HTCondor's default is one partitionable slot.
        return host.knobs.get("NUM_SLOTS", "") in ("", "0")
    return any(host.listed(f"SLOT_TYPE_{kind}_PARTITIONABLE") == ["TRUE"] for kind in kinds)


def keep_suspended(host: Host) -> Finding:
    if found := _obstacle(host):
        why, fix = found
        return Finding("warn", f"--keep-suspended has no effect, since {why}", fix)
    longest = duration(KEEP_SUSPENDED.read(host.knobs) or 0)
    return Finding("ok", f"a suspended job may sit out a visit of up to {longest}")


def _obstacle(host: Host) -> tuple[str, str] | None:
    """Why `--keep-suspended` can have no effect, and the fix. None if it can."""
    knobs = host.knobs
    if False in (_in_a_visit(knobs["WANT_SUSPEND"]), _in_a_visit(knobs["SUSPEND"])):
        return "this site's policy suspends no job", "use POLICY:DESKTOP, or turn the option off"
    sites_preempt = knobs["PREEMPT"].replace(knobs.get("OWNEROVERSTAYED", ""), "")
    if "OwnerMayStay" not in sites_preempt:
        return (
            "PREEMPT does not go by the MaxSuspendTime that ownerfactor lengthens",
            f"write $(MaxSuspendTime) for the limit in PREEMPT, and set both before {EXECUTE_FILE}",
        )
    own_limit = _in_a_visit(knobs["MAXSUSPENDTIME"])
    if isinstance(own_limit, int | float) and own_limit >= (KEEP_SUSPENDED.read(knobs) or 0):
        return f"MaxSuspendTime already allows {duration(own_limit)}", "lower MaxSuspendTime"
    state = read_sampler_state(host.state_dir)
    if not (state and sampler_running(host.state_dir)) or blindness(state.faults, state.notes):
        return "the sampler is not watching the owner", "mend what the checks above find"
    return None


def _in_a_visit(expression: str) -> object:
    """Its value for an ordinary job whose machine's owner has just come back."""
    import classad2

    slot = classad2.ClassAd({"KeyboardIdle": 0, "ConsoleIdle": 0, "Activity": "Busy"})
    return classad2.ExprTree(expression).eval(slot, classad2.ClassAd({"JobUniverse": 5}))
