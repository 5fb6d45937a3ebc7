"""The `condor` account, as which the sampler and the crons run, and what it can reach."""

import os
import pwd
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from ownerfactor.admin.dropins import shipped
from ownerfactor.base.errors import OwnerFactorError

USER = "condor"


def condor_account() -> pwd.struct_passwd:
    try:
        return pwd.getpwnam(USER)
    except KeyError:
        raise OwnerFactorError(f"this machine has no user {USER}; install HTCondor first") from None


def programs_dir() -> Path:
    """Where this installation's `ownerfactor` and `ownerfactor-cron` are."""
    places = (Path(sys.argv[0]).resolve().parent, sysconfig.get_path("scripts"))
    found = shutil.which("ownerfactor-cron", path=os.pathsep.join(map(str, places)))
    if not found:
        raise OwnerFactorError("ownerfactor-cron is not beside ownerfactor; install them with pip")
    return Path(found).parent


def failure_as_condor(*command: str | Path) -> str | None:
    """Why the command fails when condor runs it, or None if it works. Needs root."""
    account = condor_account()
    try:
        done = subprocess.run(
            command,
            user=account.pw_uid,
            group=account.pw_gid,
            extra_groups=os.getgrouplist(USER, account.pw_gid),
            cwd="/",
            env={"PATH": os.defpath},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=60,
        )
    except OSError as error:
        return error.strerror
    except subprocess.TimeoutExpired:
        return "no answer in 60 s"
    if not done.returncode:
        return None
    return done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"


def check_programs(programs: Path) -> None:
    for command in (
        (programs / "ownerfactor-cron", "--help"),
        (programs / "ownerfactor", "sample", "--help"),
        (programs / "ownerfactor-session", "--help"),
        (Path("/bin/sh"), "-n", shipped("cron/live.sh")),
    ):
        if complaint := failure_as_condor(*command):
            raise OwnerFactorError(
                f"the user {USER} cannot run {command[0]}: {complaint}. Install ownerfactor and "
                "its Python where every user can read them, such as in /opt/ownerfactor"
            )


def is_condors(directory: Path, mode: int) -> bool:
    if not directory.is_dir():
        return False
    status = directory.stat()
    return (status.st_uid, status.st_mode & 0o777) == (condor_account().pw_uid, mode)


def make_condors(directory: Path, mode: int) -> None:
    account = condor_account()
    directory.mkdir(parents=True, exist_ok=True)
    os.chown(directory, account.pw_uid, account.pw_gid)
    directory.chmod(mode)
