"""Our two files in HTCondor's configuration: where they go, and what they say."""

import re
from collections.abc import Collection, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from ownerfactor import policies, settings
from ownerfactor.errors import OwnerFactorError
from ownerfactor.settings import Setting

# The first is read last, since it adds to the site's policy. The second is read first, so that
# the site's own ranks win.
EXECUTE_FILE = "zz-ownerfactor.conf"
MANAGER_FILE = "00-ownerfactor-manager.conf"
CRON_JOB = "ownerfactor"
LIVE_CRON_JOB = "ownerfactor_live"
MASTER_DAEMON = "OWNER_SAMPLER"
NEGOTIATOR_KNOBS = ("NEGOTIATOR_PRE_JOB_RANK", "NEGOTIATOR_POST_JOB_RANK", "NEGOTIATOR_DEPTH_FIRST")

_PARTS = ("execute", "gate", "true-load", "guest-vm", "yield", "day-and-night")
_DEFAULTS_HEADING = "## Defaults"


def shipped(name: str) -> Path:
    """One of the files in cron/, as installed."""
    return Path(str(files("ownerfactor.cron") / name))


def config_dir(knobs: Mapping[str, str]) -> Path:
    if not knobs:
        raise OwnerFactorError("HTCondor is not installed here; --print shows the configuration")
    directories = knobs.get("LOCAL_CONFIG_DIR", "").replace(",", " ").split()
    if not directories:
        raise OwnerFactorError(
            "HTCondor has no LOCAL_CONFIG_DIR; set one, or add the output of --print to the end "
            "of your configuration"
        )
    return Path(directories[-1])


def set_by_site(origins: Mapping[str, str], our_file: str) -> dict[str, str]:
    """Those of `read_origins` that are not in our file."""
    return {knob: at for knob, at in origins.items() if f"/{our_file}, line" not in at}


def execute_text(options: Mapping[str, str], programs: Path, under_master: bool) -> str:
    needed: tuple[Setting[Any], ...] = (
        *policies.EXECUTE_KNOBS,
        settings.STATE_DIR,
        settings.INTERVAL,
    )
    defaults = {s.knob: s.default for s in needed if s.default and s.knob not in options}
    parts = (*_PARTS, "under-master") if under_master else _PARTS
    return _paragraphs(
        _heading("execute"),
        "## Options given to setup, which keeps them when it is run again",
        _unless_defined(options),
        _DEFAULTS_HEADING,
        _unless_defined(defaults),
        f"OwnerFactorPrograms = {argument_path(programs)}\n"
        f"OwnerFactorLiveScript = {argument_path(shipped('live.sh'))}",
        *(shipped(f"{part}.conf").read_text() for part in parts),
    )


def options_in(text: str) -> dict[str, str]:
    """The options that `execute_text` was given."""
    head, found, _ = text.partition(f"\n{_DEFAULTS_HEADING}\n")
    return dict(re.findall(r"^ +(OWNERFACTOR_\w+) = (.*)$", head if found else "", re.MULTILINE))


def manager_text(left_to_site: Collection[str]) -> str:
    lines = [
        f"# Left to this site's own setting: {line}"
        if line.partition(" =")[0] in left_to_site
        else line
        for line in shipped("manager.conf").read_text().splitlines()
    ]
    rank = _unless_defined({policies.RANK.knob: policies.RANK.default})
    return _paragraphs(_heading("manager"), rank, "\n".join(lines))


def value_path(path: Path) -> str:
    """The path as a knob's value. HTCondor has no way to quote what is refused here."""
    text = str(path)
    if not text.isprintable() or re.search(r"\$\w*\(|[ \\]$", text):
        raise OwnerFactorError(
            f"HTCondor's configuration cannot hold the path {text!r}: it has a control character "
            "or $(, or ends in a space or a backslash"
        )
    return text


def argument_path(path: Path) -> str:
    """The same for a path that also goes into a cron job's arguments and the service."""
    if re.search(r"""['"\\$]""", text := value_path(path)):
        raise OwnerFactorError(f"the path {text!r} cannot be used: it has a quote, \\ or $ in it")
    return text


def _heading(role: str) -> str:
    return (
        f"# Written by `ownerfactor setup {role}`, which overwrites it.\n"
        "# An OWNERFACTOR_* knob in a file of your own wins over the value here."
    )


def _unless_defined(values: Mapping[str, str]) -> str:
    return "\n".join(
        f"if ! defined {knob}\n  {knob} = {value}\nendif" for knob, value in sorted(values.items())
    )


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(text.rstrip("\n") for text in texts if text) + "\n"
