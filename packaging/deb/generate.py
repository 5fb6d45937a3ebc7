"""generate.py ROOT: add the files of the package that come from the code itself."""

import argparse
import gzip
import sys
from importlib.metadata import distribution
from pathlib import Path

import shtab
from argparse_manpage.manpage import Manpage
from ownerfactor.cron import main as cron

from ownerfactor import cli
from ownerfactor.desktop.session import main as session
from ownerfactor.desktop.setup import service

PROGRAMS = Path("/usr/bin")
PACKAGE = distribution("ownerfactor")
# The Python that `compile` gave our rrdtool bindings. It is isolated, so that neither PYTHONPATH
# nor what a user has installed with pip gets in.
LAUNCHER = """\
#!/usr/lib/ownerfactor/bin/python3 -I
import sys

from {module} import {function}

sys.exit({function}())
"""


def launchers() -> dict[str, bytes]:
    return {
        f"{PROGRAMS}/{entry.name}": LAUNCHER.format(
            module=entry.module, function=entry.attr
        ).encode()
        for entry in PACKAGE.entry_points
    }


def manuals() -> dict[str, bytes]:
    """A page for each program, with a section for each of its commands."""
    helper = argparse.ArgumentParser(
        "ownerfactor-session", description=str(session.__doc__).partition(": ")[2], add_help=False
    )
    pages = {}
    for parser in (cli.build_parser(), cron.build_parser(), helper):
        page = Manpage(parser)
        page.description, page.manual = parser.description, "User Commands"
        page.source = f"ownerfactor {PACKAGE.version}"
        text = f"{page}\n.SH SEE ALSO\nThe manual, in /usr/share/doc/ownerfactor.\n"
        pages[f"/usr/share/man/man1/{parser.prog}.1.gz"] = gzip.compress(text.encode(), mtime=0)
    return pages


def completions() -> dict[str, bytes]:
    parser = cli.build_parser()
    _mark_paths(parser)
    places = {
        "bash": "/usr/share/bash-completion/completions/ownerfactor",
        "zsh": "/usr/share/zsh/vendor-completions/_ownerfactor",
    }
    return {path: shtab.complete(parser, shell).encode() for shell, path in places.items()}


def _mark_paths(parser: argparse.ArgumentParser) -> None:
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                _mark_paths(command)
        elif action.metavar == "DIR":
            action.complete = shtab.DIRECTORY
        elif action.metavar == "FILE" or action.type is Path:
            action.complete = shtab.FILE


def unit() -> dict[str, bytes]:
    return {str(service.PACKAGED_UNIT): service.usual_unit_text(PROGRAMS).encode()}


if __name__ == "__main__":
    for name, content in (launchers() | manuals() | completions() | unit()).items():
        path = Path(sys.argv[1] + name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        path.chmod(0o755 if content.startswith(b"#!") else 0o644)
