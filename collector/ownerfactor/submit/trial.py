"""Proving that the schedd still takes jobs, with a submission that leaves nothing behind.

A submit requirement of ours refuses the trial job at the last step, after every transform, and
says what length it was given. So the job never enters the queue or the history.
"""

import os
import pwd
import re
import subprocess
import time
from typing import NamedTuple

from ownerfactor.admin.account import run_as

CONFIG = """\
## Refusing the trial job of `setup submit` and `doctor`, once it has been through the transforms

SUBMIT_REQUIREMENT_NAMES = $(SUBMIT_REQUIREMENT_NAMES) OwnerFactorTrial
SUBMIT_REQUIREMENT_OwnerFactorTrial = TARGET.OwnerFactorTrial =!= true
SUBMIT_REQUIREMENT_OwnerFactorTrial_REASON = \\
  strcat("ownerfactor's trial got the length ", TARGET.OwnerLength ?: "none")"""
_SUBMIT = (
    "condor_submit",
    "-terse",
    "executable=/bin/true",
    "hold=true",
    "MY.OwnerFactorTrial=true",
)
_TRIES = 5


class Trial(NamedTuple):
    """The result of a trial submission."""

    works: bool | None  # None if it could not be told
    detail: str


def try_submission() -> Trial:
    for _ in range(_TRIES):
        done = _as_a_user(*_SUBMIT, "-queue", "1")
        if done.returncode:
            return _judge(" ".join(done.stderr.split())[:300])
        _as_a_user("condor_rm", done.stdout.partition(".")[0])
        time.sleep(2)  # The schedd may be about to reread its configuration.
    return Trial(None, "the schedd takes jobs, but has not read ownerfactor's configuration")


def _judge(complaint: str) -> Trial:
    if re.search(r"trial got the length \d", complaint):
        return Trial(True, "a trial submission went through, and got its length")
    if re.search("trial got the length|transform", complaint, re.IGNORECASE):
        return Trial(False, f"a trial submission failed: {complaint}")
    if "find address" in complaint:
        return Trial(None, "no submission could be tried, since the schedd is not running")
    return Trial(None, f"this site refused the trial submission: {complaint}")


def _as_a_user(*command: str) -> subprocess.CompletedProcess[str]:
    """Run a command as an ordinary user, since HTCondor takes no job from root."""
    account = pwd.getpwuid(os.geteuid() or int(os.environ.get("SUDO_UID", 0)))
    account = account if account.pw_uid else pwd.getpwnam("nobody")
    return run_as(account, command, os.environ | {"HOME": account.pw_dir})
