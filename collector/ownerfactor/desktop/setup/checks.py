"""The doctor's checks of a desktop, and where each applies."""

from ownerfactor.admin.checks import Check, Host, needs_condor
from ownerfactor.desktop.setup import checks_config, checks_cron, checks_history, checks_sampler
from ownerfactor.desktop.setup.execute import is_dedicated, uses_configured_state_dir
from ownerfactor.model.stay import KEEP_SUSPENDED


def _needs_startd(host: Host) -> str | None:
    return needs_condor(host) or (None if host.is_execute else "no startd runs here")


def _needs_sampler(host: Host) -> str | None:
    """A sampler that was started by hand can be checked anywhere."""
    if not (host.knobs and uses_configured_state_dir(host)):
        return None
    if is_dedicated(host):
        return "this machine advertises a fixed OwnerFactor"
    return _needs_startd(host)


def _needs_keep_suspended(host: Host) -> str | None:
    return None if host.knobs.get(KEEP_SUSPENDED.knob) else "--keep-suspended is off"


# Causes come before their effects.
CHECKS = {
    "version": Check(checks_config.version),
    "knobs": Check(checks_config.knobs, _needs_startd),
    "permissions": Check(checks_history.permissions, _needs_sampler),
    "sampler": Check(checks_sampler.sampler, _needs_sampler),
    "input": Check(checks_sampler.input_signal, _needs_sampler),
    "load": Check(checks_sampler.load_signal, _needs_sampler),
    "busy-file": Check(checks_sampler.busy_signal, _needs_sampler),
    "history": Check(checks_history.soundness, _needs_sampler),
    "history-length": Check(checks_history.length, _needs_sampler),
    "cron": Check(checks_cron.cron_registered, _needs_startd),
    "cron-runs": Check(checks_cron.cron_runs, _needs_startd),
    "startd-ad": Check(checks_cron.startd_ad, _needs_startd),
    "live-push": Check(checks_cron.live_push, _needs_startd),
    "collector-ad": Check(checks_cron.collector_ad, _needs_startd),
    "machine-rank": Check(checks_config.machine_rank, _needs_startd),
    "keep-suspended": Check(checks_config.keep_suspended, _needs_keep_suspended),
}
