"""Who owns this machine: a local file with a user or an @group on each line."""

import grp
import os
import pwd
from contextlib import suppress
from pathlib import Path

OWNERS_FILE = Path("/etc/ownerfactor/owners")
GROUP = "@"


def read_owners(path: Path = OWNERS_FILE) -> list[str]:
    try:
        lines = map(str.strip, path.read_text("utf-8-sig", "replace").splitlines())
    except FileNotFoundError:
        return []
    return [line for line in lines if line and not line.startswith("#")]


def is_among(names: list[str], uid: int) -> bool:
    """Groups are looked up now, so that leaving one counts at once."""
    return any(_names_user(name, uid) for name in names)


def _names_user(name: str, uid: int) -> bool:
    with suppress(KeyError, ValueError):  # The account is gone.
        if not name.startswith(GROUP):
            return pwd.getpwnam(name).pw_uid == uid
        user = pwd.getpwuid(uid)
        return grp.getgrnam(name[1:]).gr_gid in os.getgrouplist(user.pw_name, user.pw_gid)
    return False
