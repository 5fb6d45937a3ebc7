"""`ownerfactor setup`."""

import argparse
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ownerfactor import policies, settings
from ownerfactor.cli.options import checked
from ownerfactor.errors import OwnerFactorError
from ownerfactor.install import dropins, setup
from ownerfactor.settings import Setting
from ownerfactor.sources.busy_file import BUSY_FILE

OFF = "off"
# Each option is its knob's name in lower case. One with no metavar is a switch.
_OPTIONS: tuple[tuple[Setting[Any], str | None], ...] = (
    (settings.STATE_DIR, "DIR"),
    (settings.INTERVAL, "S"),
    (policies.MIN_CHANCE, "P"),
    (policies.YIELD_LOAD, "CORES"),
    (policies.START_LOAD, "CORES"),
    (policies.DAY_CPUS, "N"),
    (policies.DAY_HOURS, "HH:MM-HH:MM"),
    (policies.DAYS, "DAYS"),
    (policies.EVICT_SURPLUS, None),
    (policies.LEARNED_CPUS, None),
    (BUSY_FILE, "FILE"),
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "role",
        choices=("execute", "manager"),
        help="this machine runs jobs (execute), or runs the negotiator (manager)",
    )
    action = parser.add_mutually_exclusive_group()
    action.add_argument(
        "--print", action="store_true", help="only write the configuration to standard output"
    )
    action.add_argument("--remove", action="store_true", help="undo everything but the history")
    options = parser.add_argument_group(
        "options of execute",
        f"Each sets the knob of its name, and is kept by later runs until given as `{OFF}`.",
    )
    for setting, metavar in _OPTIONS:
        flag = "--" + setting.knob.removeprefix("OWNERFACTOR_").lower().replace("_", "-")
        meaning = setting.meaning[0].lower() + setting.meaning[1:].rstrip(".")
        if metavar is None:
            options.add_argument(
                flag, dest=setting.knob, action=argparse.BooleanOptionalAction, help=meaning
            )
        else:
            default = f" (default: {setting.default})" if setting.default else ""
            options.add_argument(
                flag,
                dest=setting.knob,
                metavar=metavar,
                type=checked(_text_for(setting)),
                help=meaning + default,
            )


def run(args: argparse.Namespace) -> int:
    changes = {
        setting.knob: _knob_value(setting, given)
        for setting, _ in _OPTIONS
        if (given := getattr(args, setting.knob)) is not None
    }
    if changes and (args.role == "manager" or args.remove):
        raise OwnerFactorError("those options are for setting up an execute machine")
    os.umask(0o022)  # Every user's HTCondor tools read the configuration.
    if args.remove:
        _say(setup.remove_execute() if args.role == "execute" else setup.remove_manager())
    elif args.role == "execute":
        execute = setup.plan_execute(changes)
        _say([execute.text.rstrip()] if args.print else setup.install_execute(execute))
    else:
        manager = setup.plan_manager()
        _say([manager.text.rstrip()] if args.print else setup.install_manager(manager))
        for warning in manager.warnings:
            print(f"ownerfactor: {warning}", file=sys.stderr)
    return 0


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
    if setting in (settings.STATE_DIR, BUSY_FILE):
        return dropins.value_path(Path(given).absolute())
    return given


def _say(lines: Iterable[str]) -> None:
    for line in lines:
        print(line, flush=True)
