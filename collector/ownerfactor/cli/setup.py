"""`ownerfactor setup`. A new role is a module in its place, and a line in ROLES."""

import argparse
import json
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from ownerfactor.admin import dropins
from ownerfactor.admin.role import Change, Changes, Plan, Role
from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.options import checked
from ownerfactor.base.settings import Setting, switch
from ownerfactor.desktop.setup import owners
from ownerfactor.desktop.setup.execute import EXECUTE
from ownerfactor.desktop.setup.server import SERVER
from ownerfactor.pool.setup import MANAGER
from ownerfactor.submit.setup import SUBMIT

ROLES = {role.name: role for role in (EXECUTE, MANAGER, SUBMIT, SERVER)}

OFF = "off"
WOULD_CHANGE = 3  # 1 is a failure, and 2 a mistake on the command line


@dataclass
class Result:
    """The fields of --json."""

    role: str
    options: dict[str, str] = field(default_factory=dict)
    changes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: str | None = None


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
    parser.add_argument(
        "--check",
        action="store_true",
        help=f"only say what would change, and exit with status {WOULD_CHANGE} if anything would",
    )
    parser.add_argument("--json", action="store_true", help="print JSON in place of sentences")
    parser.add_argument(
        "--exact", action="store_true", help="use only the options given now; forget earlier ones"
    )
    owners.add_option(parser)
    groups = defaultdict(list)
    for setting in _all_options():
        groups[" and ".join(r.name for r in ROLES.values() if setting in r.options)].append(setting)
    for names, settings in groups.items():
        _add_options(parser, names, settings)


def run(args: argparse.Namespace) -> int:
    role = ROLES[args.role]
    changes = _changes(args, role)
    os.umask(0o022)  # Every user's HTCondor tools read the configuration.
    result = Result(role.name)
    try:
        plan = Plan("", role.remove) if args.remove else role.plan(changes)
        result.options, result.warnings = dict(plan.options), list(plan.warnings)
        if args.print:
            print(plan.text.rstrip())
        else:
            _carry_out(plan, args.check, result, say=lambda line: None if args.json else _say(line))
    except (OwnerFactorError, OSError) as error:
        result.error = str(error)
        raise
    finally:
        for warning in result.warnings:
            print(f"ownerfactor: {warning}", file=sys.stderr)
        if args.json:
            print(json.dumps({"changed": bool(result.changes), **asdict(result)}))
    return WOULD_CHANGE if args.check and result.changes else 0


def _carry_out(plan: Plan, only_check: bool, result: Result, say: Callable[[str], None]) -> None:
    for step in plan.install():
        if isinstance(step, Change):
            say(f"Would {step.what}." if only_check else step.make())
            result.changes.append(step.what)
        else:
            say(step)
            result.notes.append(step)
    if result.changes and plan.options:
        options = "".join(f"\n  {knob} = {value}" for knob, value in sorted(plan.options.items()))
        say(f"The options {'would be' if only_check else 'are'}:{options}")
    if not (only_check and result.changes):
        plan.verify()
    if not result.changes:
        say("unchanged")


def _changes(args: argparse.Namespace, role: Role) -> Changes:
    """The options on the command line. One that would be ignored is refused."""
    given = {s: value for s in _all_options() if (value := getattr(args, s.knob)) is not None}
    other_use = "--remove" if args.remove else role.name != "execute" and f"setup {role.name}"
    clashes = [
        *([("--owner", other_use)] if args.owner and other_use else []),
        *((_flag(s), "--remove") for s in given if args.remove),
        *((_flag(s), f"setup {role.name}") for s in given if s not in role.options),
        *((f"--{f}", "--print") for f in ("check", "json") if args.print and getattr(args, f)),
    ]
    if clashes:
        raise OwnerFactorError("{} does not go with {}".format(*clashes[0]))
    values = {s.knob: _knob_value(s, value) for s, value in given.items()}
    return Changes(values | owners.as_change(args.owner), args.exact)


def _all_options() -> list[Setting[Any]]:
    return list(dict.fromkeys(setting for role in ROLES.values() for setting in role.options))


def _add_options(
    parser: argparse.ArgumentParser, roles: str, settings: Sequence[Setting[Any]]
) -> None:
    options = parser.add_argument_group(
        f"options of {roles}",
        f"Each sets the knob of its name, and is kept by later runs until given as `{OFF}`.",
    )
    for setting in settings:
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


def _say(line: str) -> None:
    print(line, flush=True)
