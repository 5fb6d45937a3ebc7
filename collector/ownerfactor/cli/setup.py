"""`ownerfactor setup`."""

import argparse
import os
import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from ownerfactor.cli.options import checked
from ownerfactor.errors import OwnerFactorError
from ownerfactor.install import ROLES, dropins
from ownerfactor.install.role import Role
from ownerfactor.settings import Setting, switch

OFF = "off"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "role",
        choices=tuple(ROLES),
        help="this machine " + ", or ".join(f"{r.meaning} ({r.name})" for r in ROLES.values()),
    )
    action = parser.add_mutually_exclusive_group()
    action.add_argument(
        "--print", action="store_true", help="only write the configuration to standard output"
    )
    action.add_argument("--remove", action="store_true", help="undo everything but the history")
    for role in ROLES.values():
        if role.options:
            _add_options(parser, role)


def run(args: argparse.Namespace) -> int:
    role = ROLES[args.role]
    given = {s: getattr(args, s.knob) for other in ROLES.values() for s in other.options}
    changes = {s: _knob_value(s, value) for s, value in given.items() if value is not None}
    for setting in changes:
        if args.remove or setting not in role.options:
            beside = "--remove" if args.remove else f"setup {role.name}"
            raise OwnerFactorError(f"{_flag(setting)} does not go with {beside}")
    os.umask(0o022)  # Every user's HTCondor tools read the configuration.
    if args.remove:
        _say(role.remove())
        return 0
    plan = role.plan({setting.knob: value for setting, value in changes.items()})
    _say([plan.text.rstrip()] if args.print else plan.install())
    for warning in plan.warnings:
        print(f"ownerfactor: {warning}", file=sys.stderr)
    return 0


def _add_options(parser: argparse.ArgumentParser, role: Role) -> None:
    options = parser.add_argument_group(
        f"options of {role.name}",
        f"Each sets the knob of its name, and is kept by later runs until given as `{OFF}`.",
    )
    for setting in role.options:
        add = partial(options.add_argument, _flag(setting), dest=setting.knob)
        meaning = setting.meaning[0].lower() + setting.meaning[1:].rstrip(".")
        if setting.parse is switch:
            add(action=argparse.BooleanOptionalAction, help=meaning)
        else:
            default = f" (default: {setting.default})" if setting.default else ""
            add(metavar=setting.metavar, type=checked(_text_for(setting)), help=meaning + default)


def _flag(setting: Setting[Any]) -> str:
    return "--" + setting.knob.removeprefix("OWNERFACTOR_").lower().replace("_", "-")


def _text_for(setting: Setting[Any]) -> Callable[[str], str]:
    def check(text: str) -> str:
        if not text.strip():
            raise ValueError(f"a value, or {OFF}")
        if setting.parse is not str:
            text = " ".join(text.split())
        if text != OFF:
            setting.parse(text)
        return text

    return check


def _knob_value(setting: Setting[Any], given: str | bool) -> str | None:
    if isinstance(given, bool):
        return "true" if given else None
    if given == OFF:
        return None
    if setting.metavar in ("DIR", "FILE"):
        return dropins.value_path(Path(given).absolute())
    return given


def _say(lines: Iterable[str]) -> None:
    for line in lines:
        print(line, flush=True)
