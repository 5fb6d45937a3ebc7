"""Checks of the history and its directory. Nothing here changes a file."""

import os
import shlex
import stat
import time

from ownerfactor.admin import account
from ownerfactor.admin.checks import Finding, Host
from ownerfactor.base.errors import DamagedHistory, LibraryMissing, NewerHistory, NoHistory
from ownerfactor.base.files import is_plain_file
from ownerfactor.base.levels import DAY
from ownerfactor.desktop.ad.assess import learning_seconds
from ownerfactor.desktop.ad.disclosure import read_disclosure
from ownerfactor.desktop.history import librrd
from ownerfactor.desktop.history.aside import kept_damaged
from ownerfactor.desktop.history.directory import STATE_FILES, formats_present, matching
from ownerfactor.desktop.history.reader import read_history
from ownerfactor.desktop.history.snapshot import read_snapshot
from ownerfactor.desktop.owner.choices import CHOICES_DIR
from ownerfactor.desktop.owner.owners import read_owners
from ownerfactor.desktop.setup.execute import (
    SETUP_EXECUTE,
    feeds_the_startd,
)

_READ_WRITE = stat.S_IRUSR | stat.S_IWUSR


def permissions(host: Host) -> Finding:
    directory = host.state_dir
    if not directory.exists():
        return Finding("skip", f"there is no {directory}")
    status, quoted = directory.stat(), shlex.quote(str(directory))
    if not stat.S_ISDIR(status.st_mode) or status.st_mode & stat.S_ISVTX:
        return Finding("fail", f"{directory} is a file or a shared directory", "name a new one")
    if feeds_the_startd(host) and status.st_uid != account.condor_account().pw_uid:
        return Finding("fail", f"{directory} does not belong to {account.USER}", SETUP_EXECUTE)
    if status.st_mode & (stat.S_IRWXO | stat.S_IWGRP):
        return Finding(
            "fail",
            f"{directory} is open to other users, and tells when the owner is at their desk",
            f"sudo chmod 700 {quoted}",
        )
    if ~status.st_mode & stat.S_IRWXU:
        return Finding("fail", f"{directory} is closed to its owner", f"sudo chmod 700 {quoted}")
    for path in matching(directory, STATE_FILES):
        try:
            file = path.lstat()
        except FileNotFoundError:
            continue
        usable = file.st_uid == status.st_uid and file.st_mode & _READ_WRITE == _READ_WRITE
        if stat.S_ISREG(file.st_mode) and not usable:
            return Finding(
                "fail",
                f"the directory's owner does not own, or cannot write, {path}",
                f"sudo chown -R --reference={quoted} {quoted}; sudo chmod -R u+rw {quoted}",
            )
    can_try = feeds_the_startd(host) and os.geteuid() == 0
    if can_try and account.failure_as_condor("test", "-w", directory):
        return Finding(
            "fail",
            f"the user {account.USER} cannot write to {directory}",
            "open the directories above it to that user, and see that its disk is not read-only",
        )
    closed = f"{directory} is closed to other users, and open to the sampler"
    if can_try and CHOICES_DIR.exists() and not account.is_condors(CHOICES_DIR, 0o700):
        return Finding("fail", f"{CHOICES_DIR} is not {account.USER}'s alone", SETUP_EXECUTE)
    if can_try and not read_owners():
        return Finding(
            "ok",
            f"{closed}; no owner is named, so only root can see, pause or erase the history "
            "(`ownerfactor setup execute --owner USER` names one)",
        )
    return Finding("ok", closed)


def soundness(host: Host) -> Finding:
    try:
        librrd.require()
        with read_history(host.state_dir) as history:
            history.verify()
            ahead = history.end - time.time()
        for files in formats_present(host.state_dir):
            if is_plain_file(files.snapshot):
                for _ in read_snapshot(files.snapshot):
                    pass
    except NoHistory as absent:
        return Finding("skip", str(absent))
    except LibraryMissing as missing:
        return Finding("fail", str(missing), "install it, and restart the sampler")
    except NewerHistory as newer:
        return Finding("fail", str(newer), "upgrade ownerfactor")
    except DamagedHistory as damage:
        return Finding("fail", str(damage), "restart the sampler, which rebuilds it from the rest")
    if ahead > DAY:
        return Finding(
            "fail",
            f"the history ends {ahead / DAY:.0f} days from now",
            "correct the clock; if it is right, set the future aside: sudo ownerfactor trim",
        )
    if casualties := kept_damaged(host.state_dir):
        return Finding(
            "warn",
            f"the history is sound, but was rebuilt after damage, kept in {casualties[0]}",
            "check the disk, then delete the damaged-*.gz files",
        )
    return Finding("ok", "every row and the snapshot can be read")


def length(host: Host) -> Finding:
    now, settled = int(time.time()), learning_seconds(host.state_dir) / DAY
    if stopped := read_disclosure(host.state_dir).stopped_at(now):
        return Finding("skip", f"the owner has {stopped}")
    try:
        with read_history(host.state_dir) as history:
            days = history.totals(now - 30 * DAY, now).observed / DAY
    except NoHistory:
        days = 0
    except (DamagedHistory, LibraryMissing, NewerHistory):
        return Finding("skip", "the history cannot be read")
    observed = f"{int(days * 10) / 10} of the last 30 days were observed"
    if days < settled:
        return Finding(
            "warn",
            f"{observed}; the score settles after {settled:.2g}",
            "wait, or load past use with `ownerfactor import` or `ownerfactor restore`",
        )
    return Finding("ok", observed)
