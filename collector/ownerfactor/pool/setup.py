"""`setup manager`: have the negotiator rank by our attributes."""

from collections.abc import Collection
from functools import partial

from ownerfactor.admin import dropins
from ownerfactor.admin.role import Changes, Plan, Role, install_dropin, remove_dropin
from ownerfactor.base.settings import Setting
from ownerfactor.condor.knobs import read_knobs, read_origins
from ownerfactor.model import ranking

# Read first, so that the site's own ranks win.
MANAGER_FILE = "00-ownerfactor-manager.conf"
NEGOTIATOR_KNOBS = ("NEGOTIATOR_PRE_JOB_RANK", "NEGOTIATOR_POST_JOB_RANK", "NEGOTIATOR_DEPTH_FIRST")
RANK = Setting(
    "OWNERFACTOR_RANK",
    "$(OwnerChanceOrScore) * $(OwnerSparing)",
    str,
    "On the central manager: what orders the machines that a job's own Rank finds equal.",
)


def _plan(_: Changes) -> Plan:
    knobs = read_knobs("NEGOTIATOR")
    site = dropins.set_by_site(read_origins("NEGOTIATOR"), MANAGER_FILE)
    before, after, depth_first = NEGOTIATOR_KNOBS
    advice = {
        before: "If it tells free slots apart, as by Cpus or Memory, it outweighs ownerfactor. "
        "Take such terms out",
        after: f"Jobs with no Rank of their own ignore ownerfactor unless it includes "
        f"($({RANK.knob})). Add that",
        depth_first: "Unless it is true, jobs spread out before the best machine is full. Set it",
    }
    settled = {
        after: "ownerfactor" in knobs.get(after, "").lower(),
        depth_first: knobs.get(depth_first, "").lower() == "true",
    }
    warnings = [
        f"{knob} is set at {site[knob]}, and was left as it is. {advice[knob]}, or delete the "
        "line and run this again."
        for knob in advice
        if knob in site and not settled.get(knob)
    ]
    text = _text(left_to_site=site)
    return Plan(text, partial(install_dropin, MANAGER_FILE, text), warnings)


def _text(left_to_site: Collection[str]) -> str:
    lines = [
        f"# Left to this site's own setting: {line}"
        if line.partition(" =")[0] in left_to_site
        else line
        for line in dropins.shipped("pool/manager.conf").read_text().splitlines()
    ]
    rank = dropins.unless_defined({RANK.knob: RANK.default})
    return dropins.compose("manager", ranking.MACROS, rank, "\n".join(lines))


MANAGER = Role(
    "manager", "runs the negotiator", _plan, partial(remove_dropin, MANAGER_FILE), settings=(RANK,)
)
