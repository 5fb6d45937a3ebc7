"""The check that `--keep-suspended` can have an effect on this machine."""

from ownerfactor.admin.checks import Finding, Host
from ownerfactor.admin.dropins import EXECUTE_FILE
from ownerfactor.base.words import duration
from ownerfactor.desktop.history.sampler_lock import sampler_running
from ownerfactor.desktop.sampler_state import blindness, read_sampler_state
from ownerfactor.model.stay import KEEP_SUSPENDED


def needs_option(host: Host) -> str | None:
    return None if host.knobs.get(KEEP_SUSPENDED.knob) else "--keep-suspended is off"


def keep_suspended(host: Host) -> Finding:
    if found := _obstacle(host):
        why, fix = found
        return Finding("warn", f"--keep-suspended has no effect, since {why}", fix)
    longest = duration(KEEP_SUSPENDED.read(host.knobs) or 0)
    return Finding("ok", f"a suspended job may sit out a visit of up to {longest}")


def _obstacle(host: Host) -> tuple[str, str] | None:
    """Why not, and the fix."""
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
