"""Our files in HTCondor's configuration: where they go, and how they are put together."""

import re
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.settings import Setting
from ownerfactor.condor.knobs import items_of

_DEFAULTS_HEADING = "## Defaults"


def shipped(name: str) -> Path:
    """A file that is installed with the code, by its path below the package."""
    package, _, file = f"ownerfactor/{name}".rpartition("/")
    return Path(str(files(package.replace("/", ".")) / file))


def config_dir(knobs: Mapping[str, str]) -> Path:
    if not knobs:
        raise OwnerFactorError("HTCondor is not installed here; --print shows the configuration")
    directories = items_of(knobs, "LOCAL_CONFIG_DIR")
    if not directories:
        raise OwnerFactorError(
            "HTCondor has no LOCAL_CONFIG_DIR; set one, or add the output of --print to the end "
            "of your configuration"
        )
    return Path(directories[-1])


def set_by_site(origins: Mapping[str, str], our_file: str) -> dict[str, str]:
    """Those of `read_origins` that are not in our file."""
    return {knob: at for knob, at in origins.items() if f"/{our_file}, line" not in at}


def with_options(options: Mapping[str, str], defaults: Mapping[str, str]) -> list[str]:
    """The first paragraphs of a drop-in, which give each knob its value."""
    return [
        "## Options given to setup, which keeps them when it is run again",
        unless_defined(options),
        _DEFAULTS_HEADING,
        unless_defined({knob: text for knob, text in defaults.items() if knob not in options}),
    ]


def options_in(text: str) -> dict[str, str]:
    """The options that `with_options` was given."""
    head, found, _ = text.partition(f"\n{_DEFAULTS_HEADING}\n")
    return dict(re.findall(r"^ +(OWNERFACTOR_\w+) = (.*)$", head if found else "", re.MULTILINE))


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
    """The path as a knob's value that also goes into a cron job's arguments or the service."""
    if re.search(r"""['"\\$]""", text := value_path(path)):
        raise OwnerFactorError(f"the path {text!r} cannot be used: it has a quote, \\ or $ in it")
    return text


def directory_in(knobs: Mapping[str, str], setting: Setting[str]) -> Path:
    """The directory that a setting names. One that a drop-in could not use is refused."""
    directory = Path(setting.read(knobs))
    if not Path(argument_path(directory)).is_absolute():
        raise OwnerFactorError(f"{setting.knob} is {directory}, but must be a full path")
    return directory


def compose(role: str, *paragraphs: str) -> str:
    heading = (
        f"# Written by `ownerfactor setup {role}`, which overwrites it.\n"
        "# An OWNERFACTOR_* knob in a file of your own wins over the value here."
    )
    return "\n\n".join(text.rstrip("\n") for text in (heading, *paragraphs) if text) + "\n"


def unless_defined(values: Mapping[str, str]) -> str:
    return "\n".join(
        f"if ! defined {knob}\n  {knob} = {value}\nendif" for knob, value in sorted(values.items())
    )
