"""The `condor` account, as which the sampler and the crons run, and what it can reach."""

import os
import pwd
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Mapping, Sequence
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


def run_as(
    user: pwd.struct_passwd, command: Sequence[str | Path], environment: Mapping[str, str]
) -> subprocess.CompletedProcess[str]:
    """Run a command as that user, if we are root, and else as ourselves. Nothing is raised."""
    is_root = os.geteuid() == 0
    try:
        return subprocess.run(
            command,
            user=user.pw_uid if is_root else None,
            group=user.pw_gid if is_root else None,
            extra_groups=os.getgrouplist(user.pw_name, user.pw_gid) if is_root else None,
            cwd="/tmp",
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=60,
        )
    except OSError as error:
        return subprocess.CompletedProcess(command, 1, "", error.strerror)
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 1, "", "no answer in 60 s")


def failure_as_condor(*command: str | Path) -> str | None:
    """Why the command fails when condor runs it, or None if it works. Needs root."""
    done = run_as(condor_account(), command, {"PATH": os.defpath})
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
