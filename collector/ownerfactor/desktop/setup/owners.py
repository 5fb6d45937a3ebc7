"""The owner's part of `setup execute`: their names, their menu entries and their choices."""

import argparse
import grp
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ownerfactor.admin import account, role
from ownerfactor.admin.role import Change, Changes
from ownerfactor.base import settings
from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.files import overwrite, plain_file, replace_file
from ownerfactor.desktop.ad.disclosure import read_disclosure, write_disclosure
from ownerfactor.desktop.machine import Machine
from ownerfactor.desktop.owner.choices import CHOICES_DIR, CHOICES_FILE, read_choices
from ownerfactor.desktop.owner.owners import (
    FOUND_BY_SETUP,
    GROUP,
    OWNERS_FILE,
    SHARED,
    is_found_by_setup,
    read_owners,
)
from ownerfactor.desktop.setup.helper import write_desktop_entry
from ownerfactor.desktop.sources.logind import uid_of
from ownerfactor.desktop.sources.screens import ever_at_the_screen

OPTIONS = (settings.KEEP, settings.PRIVATE)

NO_OWNER = (
    "No owner is named, so whoever sits at the screen can keep this machine free, but only root "
    "can see, pause or erase the history. `ownerfactor setup execute --owner USER` names one."
)

_NAMES = "owners"  # their key among the changes, which is no knob
_MENU = Path("/usr/local/share/applications")
_ENTRIES = _MENU / "ownerfactor-keep-free.desktop", _MENU / "ownerfactor-report.desktop"
_NOBODY = "# Nobody, because of `--owner off`."


class OwnerOption(NamedTuple):
    """What the command line says about the owners."""

    given: list[str] | None
    exact: bool  # forget those given earlier


class Owners(NamedTuple):
    names: list[str]
    is_given: bool  # by an admin; else setup found them
    is_shared: bool = False  # several people have used the screen


def add_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--owner",
        action="append",
        metavar="USER",
        help="for execute: a user or an @GROUP that may use `ownerfactor mine`. Repeat it for "
        "more. They replace those named earlier, and `off` names none (default: the account that "
        "alone has logged in at the screen, if there is one)",
    )


def as_change(given: list[str] | None) -> dict[str, str]:
    return {} if given is None else {_NAMES: ",".join(given)}


def split(changes: Changes) -> tuple[Changes, OwnerOption]:
    """The changes to knobs, and the owners, who must stay out of them."""
    given = dict(changes.given)
    names = None
    if (text := given.pop(_NAMES, None)) is not None:
        names = [] if text == "off" else sorted({_known(name.strip()) for name in text.split(",")})
    return changes._replace(given=given), OwnerOption(names, changes.exact)


def wanted(names: OwnerOption) -> Owners:
    if names.given is not None:
        return Owners(names.given, is_given=True)
    was_found = is_found_by_setup()
    if OWNERS_FILE.exists() and not (was_found or names.exact):
        return Owners(read_owners(), is_given=True)
    # The login records are rotated away, so whom setup found earlier still counts.
    people = ever_at_the_screen(Machine()) | set(read_owners() if was_found else ())
    is_shared = len(people) > 1 or SHARED.exists()
    found = [] if is_shared else [name for name in people if uid_of(name) is not None]
    return Owners(found, is_given=False, is_shared=is_shared)


def install(owners: Owners, programs: Path, knobs: Mapping[str, str]) -> Iterator[Change]:
    def make_choices_dir() -> str:
        account.make_condors(CHOICES_DIR, 0o700)
        with (
            suppress(FileNotFoundError),
            open(CHOICES_DIR / CHOICES_FILE, opener=plain_file) as file,
        ):
            os.fchmod(file.fileno(), 0o600)
        return f"The owner's choices are kept in {CHOICES_DIR}."

    def mark_as_shared() -> str:
        overwrite(SHARED, b"")
        return "Several people have logged in at the screen."

    if not account.is_condors(CHOICES_DIR, 0o700):
        yield Change(f"make {CHOICES_DIR}, closed to other users", make_choices_dir)
    if settings.PRIVATE.read(knobs):
        yield from _apply_private_option(Path(settings.STATE_DIR.read(knobs)))
    if owners.is_shared and not SHARED.exists():
        yield Change("note that several people use this machine", mark_as_shared)
    yield from _name(owners)
    for entry in _ENTRIES:
        yield from write_desktop_entry(entry, programs / "ownerfactor")


def notes() -> Iterator[str]:
    if stopped := read_choices().stopped(time.time()):
        yield f"The owner has {stopped}, so nothing is recorded. Setup leaves that as it is."


def remove() -> Iterator[Change]:
    """Remove the names and menu entries. The choices stay, so an opt-out outlasts a new setup."""
    yield from _name(Owners([], is_given=False))
    for entry in _ENTRIES:
        yield from role.delete(entry)


def _apply_private_option(state_dir: Path) -> Iterator[Change]:
    """Record `--private` now, since the cron's first run does not wait for the sampler to do so."""

    def mark() -> str:
        write_disclosure(state_dir, read_disclosure(state_dir)._replace(private=True))
        return "Only coarse chances are advertised."

    if not read_disclosure(state_dir).private:
        yield Change(f"mark the history in {state_dir} as private", mark)


def _known(name: str) -> str:
    """The user or group as the owners' file spells it. A name that is only a group's needs no @."""
    if name and name.isprintable() and not name.startswith("#"):
        if uid_of(name) is not None:
            return name
        with suppress(KeyError):
            return GROUP + grp.getgrnam(name.lstrip("@%")).gr_name
    raise OwnerFactorError(f"--owner: this machine has no user or group {name!r}")


def _name(owners: Owners) -> Iterator[Change]:
    """Bring the owners' file up to date. It is missing only while setup may still find an owner."""
    lines = owners.names or [_NOBODY] if owners.is_given else [FOUND_BY_SETUP, *owners.names]

    def write() -> str:
        OWNERS_FILE.parent.mkdir(exist_ok=True)
        replace_file(OWNERS_FILE, "".join(f"{line}\n" for line in lines).encode(), 0o640)
        os.chown(OWNERS_FILE, 0, account.condor_account().pw_gid)
        if owners.is_given:
            return f"Wrote {OWNERS_FILE}."
        return (
            f"Named {owners.names[0]} as the owner, since no other account has logged in at the "
            "screen. `--owner` changes that."
        )

    def delete() -> str:
        OWNERS_FILE.unlink()
        with suppress(OSError):
            OWNERS_FILE.parent.rmdir()
        return f"Removed {OWNERS_FILE}."

    as_named = Owners(read_owners(), is_given=not is_found_by_setup())
    if not (owners.names or owners.is_given):
        if OWNERS_FILE.exists():
            yield Change(f"remove {OWNERS_FILE}", delete)
    elif owners != as_named or not OWNERS_FILE.exists():
        yield Change(f"name {', '.join(owners.names) or 'nobody'} as the owner", write)
