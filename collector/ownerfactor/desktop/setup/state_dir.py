"""The state directory's part of `setup execute`: handing it to condor, and moving the history."""

import os
import stat
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ownerfactor.admin.account import (
    USER,
    condor_account,
    failure_as_condor,
    is_condors,
    make_condors,
)
from ownerfactor.admin.role import Change
from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.desktop.history.directory import BOOKKEEPING, CONTENTS, formats_present
from ownerfactor.desktop.history.sampler_lock import sampler_running
from ownerfactor.desktop.history.store import move_history
from ownerfactor.desktop.owner.choices import list_state_dirs, state_dirs

_SECONDS_TO_STOP = 30


def hand_over(state_dir: Path) -> Iterator[Change]:
    """Give the directory and any history in it to condor, and close it to others."""
    names = set(os.listdir(state_dir)) - {"lost+found"} if state_dir.exists() else set()
    entries = [state_dir / name for name in names]
    ours = (*CONTENTS, *BOOKKEEPING)
    if entries and not any(entry.match(pattern) for entry in entries for pattern in ours):
        raise OwnerFactorError(
            f"{state_dir} holds other files, and setup would close it to their users. Name a new "
            f"directory, such as {state_dir / 'ownerfactor'}"
        )
    account = condor_account()
    strays = [entry for entry in entries if _can_be_given(entry, account.pw_uid)]

    def make() -> str:
        make_condors(state_dir, 0o700)
        for entry in strays:
            os.chown(entry, account.pw_uid, account.pw_gid, follow_symlinks=False)
        if failure_as_condor("test", "-w", state_dir):
            raise OwnerFactorError(
                f"the user {USER} cannot write to {state_dir}; a directory above it may be closed"
            )
        return f"The history is kept in {state_dir}."

    if strays or not is_condors(state_dir, 0o700) or failure_as_condor("test", "-w", state_dir):
        yield Change(f"give {state_dir} to the user {USER}", make)


def left_behind(state_dir: Path, earlier: Path) -> list[Path]:
    """The other directories that hold some of this machine's history, and will have no sampler."""
    uid = condor_account().pw_uid
    listed = (other for other in state_dirs() if other.is_dir() and other.stat().st_uid == uid)
    others = {earlier.resolve(), *(other for other in listed if not sampler_running(other))}
    return sorted(o for o in others - {state_dir.resolve()} if o.is_dir() and formats_present(o))


def remember(directories: list[Path]) -> Iterator[Change]:
    def make() -> str:
        list_state_dirs([*state_dirs(), *directories])
        return f"The owner's choices apply to {directories[-1]}."

    if not {directory.resolve() for directory in directories} <= set(state_dirs()):
        yield Change(f"have the owner's choices apply to {directories[-1]}", make)


def move_in(old_dirs: list[Path], state_dir: Path) -> Iterator[Change]:
    """Move older histories in. Left behind, they would never age, and the owner not see them."""
    for old in old_dirs:
        yield Change(f"move the history in {old} to {state_dir}", partial(_move, old, state_dir))


def _move(old: Path, state_dir: Path) -> str:
    deadline = time.monotonic() + _SECONDS_TO_STOP  # condor_off does not wait
    while sampler_running(old):
        if time.monotonic() > deadline:
            raise OwnerFactorError(f"a sampler still records in {old}; stop it, and run this again")
        time.sleep(0.2)
    move_history(old, state_dir)
    return f"Moved the history in {old} to {state_dir}."


def _can_be_given(entry: Path, uid: int) -> bool:
    try:
        status = entry.lstat()
    except FileNotFoundError:  # one of a running sampler's temporary files
        return False
    # A link could lead to a file that is not ours to give away.
    return status.st_uid != uid and (stat.S_ISDIR(status.st_mode) or status.st_nlink == 1)
