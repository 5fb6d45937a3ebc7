"""The `ownerfactor` command. Each subcommand is a module with `configure` and `run`."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from ownerfactor import __version__
from ownerfactor.base.errors import OwnerFactorError

# By name: the module, which lies beside its feature, and the summary.
COMMANDS = {
    "sample": ("desktop.sampler.service", "record this machine, in the foreground"),
    "status": ("desktop.views.status", "explain this machine's score and forecast"),
    "mine": ("desktop.owner.mine", "as an owner, see and control what is recorded, without root"),
    "setup": ("cli.setup", "write, show or remove the HTCondor configuration and the service"),
    "learn": (
        "submit.learn",
        "on an access point, learn how long jobs run; HTCondor does this every minute",
    ),
    "doctor": ("cli.doctor", "find what would make ranking wrong or useless"),
    "graph": ("desktop.views.graph", "draw the history as PNG, SVG or PDF"),
    "report": ("desktop.views.report", "write one self-contained page about this machine"),
    "export": ("desktop.views.export", "write the history as CSV, JSON, intervals or metrics"),
    "import": (
        "desktop.history.import_",
        "load logs or interval files into the history",
    ),
    "backup": ("desktop.history.backup", "copy the whole history to one portable file"),
    "restore": ("desktop.history.restore", "load a backup into the history"),
    "trim": ("desktop.history.trim", "set aside history that a wrong clock put in the future"),
    "replay": ("pool.replay.command", "show what each ranking would have done"),
    "outcomes": ("pool.outcomes.command", "show what really happened to jobs"),
    "pool": ("pool.machines.command", "rank machines and compare pools"),
}
# The Debian package leaves them to HTCondor's own, so that it starts no daemon on a laptop.
_NO_BINDINGS = (
    "this needs HTCondor's Python modules htcondor2 and classad2; "
    "install the package condor, 23.9 or later, or install ownerfactor from wheels"
)


def build_parser(wanted: Sequence[str] = tuple(COMMANDS)) -> argparse.ArgumentParser:
    """The parser. Only the `wanted` commands are imported, which keeps the sampler small."""
    parser = argparse.ArgumentParser(
        prog="ownerfactor", description="Send HTCondor jobs where the owner will leave them alone."
    )
    parser.add_argument("--version", action="store_true", help="print the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, (place, summary) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name in wanted:
            module = import_module(f"ownerfactor.{place}")
            module.configure(command)
            command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = build_parser(argv[:1])
    args = parser.parse_args(argv)
    if args.version:
        print("ownerfactor", __version__)
        return 0
    if "run" not in args:
        parser.error("name a command; --help lists them")
    try:
        status: int = args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader left, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (OwnerFactorError, OSError) as error:
        print(f"ownerfactor: {error}", file=sys.stderr)
        return 1
    except ModuleNotFoundError as error:
        if error.name not in ("classad2", "htcondor2"):
            raise
        print(f"ownerfactor: {_NO_BINDINGS}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return status
