"""Checks of the sampler. They go by what it saw itself, as its own user and in its own service."""

import time

from ownerfactor.admin.checks import Finding, Host
from ownerfactor.base import settings
from ownerfactor.desktop import sampler_state
from ownerfactor.desktop.ad.assess import stale_after
from ownerfactor.desktop.ad.disclosure import read_disclosure
from ownerfactor.desktop.history.sampler_lock import sampler_running
from ownerfactor.desktop.sampler_state import LIVE_AD, SamplerState, read_sampler_state
from ownerfactor.desktop.setup import helper, service
from ownerfactor.desktop.setup.dropin import MASTER_DAEMON
from ownerfactor.desktop.setup.execute import (
    SETUP_EXECUTE,
    feeds_the_startd,
)
from ownerfactor.desktop.sources import SIGNALS, SOURCES
from ownerfactor.desktop.sources.busy_file import BusySource
from ownerfactor.desktop.sources.desk import DeskSource
from ownerfactor.desktop.sources.load import LoadSource

_CHECKED_APART = (DeskSource, LoadSource, BusySource)
_NO_SAMPLE = Finding("skip", "there is no sample to go by")


def sampler(host: Host) -> Finding:
    if not sampler_running(host.state_dir):
        return Finding("fail", f"no sampler is running on {host.state_dir}", _how_to_start(host))
    if not (state := read_sampler_state(host.state_dir)):
        return Finding("ok", "running, and about to take its first sample")
    for part in ("history", "archive", "live values"):
        if fault := state.faults.get(part):
            fix = f"see that the disk under {host.state_dir} has room and can be written"
            return Finding("fail", f"the sampler cannot write its {part}: {fault}", fix)
    # This file is rewritten at every sample, also when the history is damaged.
    live_ad = host.state_dir / LIVE_AD
    age = time.time() - live_ad.stat().st_mtime if live_ad.exists() else 0
    if age > stale_after(state.interval):
        return Finding(
            "fail", f"the sampler is stuck: its last sample was {age:.0f} s ago", "restart it"
        )
    if stopped := read_disclosure(host.state_dir).stopped:
        return Finding("ok", f"running, but the owner has {stopped}, so nothing is recorded")
    for source in SOURCES:
        fault = state.faults.get(source.name)
        if fault and feeds_the_startd(host) and source not in _CHECKED_APART:
            return Finding("warn", f"running, but blind to {source.name}: {fault}", source.advice)
    return Finding("ok", f"running, with a sample every {state.interval} s")


def input_signal(host: Host) -> Finding:
    if not (state := _last_sample(host)):
        return _NO_SAMPLE
    if "input" not in state.signals:
        return Finding("skip", f"switched off in {SIGNALS.knob}")
    # The vote would not do: typing this command is input, even where the desk cannot be seen.
    if blindness := sampler_state.blindness(state.faults, state.notes):
        return Finding("fail", f"input detection is blind: {blindness}", DeskSource.advice)
    if "busy" in state.signals and not sampler_state.is_visible(state.faults, state.notes):
        return Finding("warn", "no input has been seen, but this VM's host watches the keyboard")
    if state.notes.get(DeskSource.name) == sampler_state.NO_LOGIND:
        fix = f"run logind; if nobody sits here, set {SIGNALS.knob} = load state busy"
        return Finding("fail", "input detection is blind: there is no logind to name logins", fix)
    if feeds_the_startd(host) and not helper.AUTOSTART.exists():
        return Finding("warn", f"{helper.HELPER} does not start at logins", SETUP_EXECUTE)
    if not sampler_state.is_visible(state.faults, state.notes):
        fix = "log in at this machine's screen, and run this again after a sample"
        return Finding("warn", "not tried: nobody has used a desktop since the install", fix)
    return Finding("ok", "input could be seen in the last desktop session")


def load_signal(host: Host) -> Finding:
    if not (state := _last_sample(host)):
        return _NO_SAMPLE
    use_cgroup, method = LoadSource.advice, state.notes.get(LoadSource.name)
    if fault := state.faults.get("load"):
        return Finding(
            "fail",
            f"at the last sample, job load could not be told from owner load: {fault}",
            f"if this lasts, {use_cgroup}",
        )
    if method == "process tree":
        return Finding(
            "warn",
            "job load is told apart by process tree, so a job's orphans count as the owner",
            use_cgroup,
        )
    if method == "cgroup":
        return Finding("ok", "job load is told from owner load by HTCondor's cgroup")
    if "startd" not in state.faults:
        return Finding(
            "fail",
            "the sampler finds a startd but no condor_master, so jobs count as the owner",
            f"restart the sampler; if this lasts, {use_cgroup}",
        )
    return Finding("skip", "the sampler sees no HTCondor running, so all load is the owner's")


def busy_signal(host: Host) -> Finding:
    if not (state := _last_sample(host)):
        return _NO_SAMPLE
    if not (signal := state.signals.get("busy")):
        return Finding("skip", "there is no busy file")
    if signal.vote is None:
        return Finding("fail", signal.detail, BusySource.advice)
    return Finding("ok", signal.detail)


def _last_sample(host: Host) -> SamplerState | None:
    sampler_running(host.state_dir)  # raises if the directory is closed to us
    state = read_sampler_state(host.state_dir)
    return state if state and state.signals else None  # A pause or an erase leaves none.


def _how_to_start(host: Host) -> str:
    if not feeds_the_startd(host):
        return "run `ownerfactor sample` on that directory"
    if MASTER_DAEMON in host.listed("DAEMON_LIST"):
        return (
            f"start HTCondor, or if it runs: sudo condor_on -daemon {MASTER_DAEMON}; "
            f"the sampler's log is {settings.LOG_FILE.read(host.knobs)}"
        )
    if service.is_set_up():
        return f"sudo systemctl restart {service.UNIT}; for its log: journalctl -u {service.UNIT}"
    return SETUP_EXECUTE
