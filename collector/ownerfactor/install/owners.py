"""The owner's part of `setup execute`: their names, their menu entries and their choices."""

import argparse
import grp
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from ownerfactor import settings
from ownerfactor.attributes.disclosure import read_disclosure, write_disclosure
from ownerfactor.choices import CHOICES_DIR, read_choices
from ownerfactor.errors import OwnerFactorError
from ownerfactor.files import replace_file
from ownerfactor.install import account, role
from ownerfactor.install.dropins import argument_path, shipped
from ownerfactor.install.role import Change, Changes
from ownerfactor.owners import GROUP, OWNERS_FILE, read_owners
from ownerfactor.policies.keep_free import KEEP_FREE_LIMIT
from ownerfactor.sources.accounts import uid_of

OPTIONS = (settings.KEEP, settings.PRIVATE)

Names = list[str] | None  # None keeps those named earlier

_NAMES = "owners"  # their key among the changes, which is no knob
_MENU = Path("/usr/local/share/applications")
_KEEP_FREE, _REPORT = _MENU / "ownerfactor-keep-free.desktop", _MENU / "ownerfactor-report.desktop"


def add_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--owner",
        action="append",
        metavar="USER",
        help="for execute: a user or an @GROUP that may use `ownerfactor mine`. Repeat it for "
        "more. They replace those named earlier, and `off` names none",
    )


def as_change(given: list[str] | None) -> dict[str, str]:
    return {} if given is None else {_NAMES: ",".join(given)}


def split(changes: Changes) -> tuple[Changes, Names]:
    """The changes to knobs, and the owners, who must stay out of them."""
    given = dict(changes.given)
    text = given.pop(_NAMES, "off" if changes.exact else None)
    names: Names = None
    if text is not None:
        names = [] if text == "off" else sorted({_known(name.strip()) for name in text.split(",")})
    return changes._replace(given=given), names


def implied_options(names: Names) -> dict[str, str]:
    return {KEEP_FREE_LIMIT.knob: "0"} if _has_owners(names) else {}


def install(names: Names, programs: Path, knobs: Mapping[str, str]) -> Iterator[Change]:
    def make_choices_dir() -> str:
        account.make_condors(CHOICES_DIR, 0o755)
        return f"The owner's choices are kept in {CHOICES_DIR}."

    if not account.is_condors(CHOICES_DIR, 0o755):
        yield Change(f"make {CHOICES_DIR}", make_choices_dir)
    if settings.PRIVATE.read(knobs):
        yield from _make_private(Path(settings.STATE_DIR.read(knobs)))
    if names is not None:
        yield from _name(names)
    program = argument_path(programs / "ownerfactor").replace("%", "%%").replace("`", "\\\\`")
    usable = {_KEEP_FREE: KEEP_FREE_LIMIT.read(knobs) is not None, _REPORT: _has_owners(names)}
    for entry, is_usable in usable.items():
        text = shipped(entry.name).read_text().format(program=program)
        yield from role.write(entry, text) if is_usable else role.delete(entry)


def notes() -> Iterator[str]:
    if stopped := read_choices().stopped(time.time()):
        yield f"The owner has {stopped}, so nothing is recorded. Setup leaves that as it is."


def remove() -> Iterator[Change]:
    """The choices stay, so that an opt-out holds if the sampler is ever set up again."""
    yield from _name([])
    for entry in (_KEEP_FREE, _REPORT):
        yield from role.delete(entry)


def _make_private(state_dir: Path) -> Iterator[Change]:
    """The sampler says so too, but the cron's first run does not wait for it."""

    def mark() -> str:
        write_disclosure(state_dir, read_disclosure(state_dir)._replace(private=True))
        return "Only coarse chances are advertised."

    if not read_disclosure(state_dir).private:
        yield Change(f"mark the history in {state_dir} as private", mark)


def _has_owners(names: Names) -> bool:
    return OWNERS_FILE.exists() if names is None else bool(names)


def _known(name: str) -> str:
    """As the file spells it. A name that is only a group's needs no @."""
    if name and name.isprintable() and not name.startswith("#"):
        if uid_of(name) is not None:
            return name
        with suppress(KeyError):
            return GROUP + grp.getgrnam(name.lstrip("@%")).gr_name
    raise OwnerFactorError(f"--owner: this machine has no user or group {name!r}")


def _name(names: list[str]) -> Iterator[Change]:
    def write() -> str:
        OWNERS_FILE.parent.mkdir(exist_ok=True)
        replace_file(OWNERS_FILE, "".join(f"{name}\n" for name in names).encode(), 0o640)
        os.chown(OWNERS_FILE, 0, account.condor_account().pw_gid)
        return f"The owners are named in {OWNERS_FILE}."

    def delete() -> str:
        OWNERS_FILE.unlink()
        with suppress(OSError):
            OWNERS_FILE.parent.rmdir()
        return f"Removed {OWNERS_FILE}."

    if names and names != read_owners():
        yield Change(f"name the owners in {OWNERS_FILE}", write)
    elif not names and OWNERS_FILE.exists():
        yield Change(f"remove {OWNERS_FILE}", delete)
