"""Who owns this machine: a local file with a user or an @group on each line."""

import grp
import os
import pwd
from contextlib import suppress
from pathlib import Path

from ownerfactor.desktop.owner.choices import CHOICES_DIR

OWNERS_FILE = Path("/etc/ownerfactor/owners")
GROUP = "@"
# The first line of a file whose one name setup found by itself.
FOUND_BY_SETUP = "# The only account that has logged in at the screen. A second one ends this."
# An empty file, made once two people have used the screen. The history then has both their hours.
SHARED = CHOICES_DIR / "shared"


def read_owners(root: Path = Path("/")) -> list[str]:
    if is_found_by_setup(root) and os.path.exists(f"{root}{SHARED}"):
        return []
    return [line for line in _lines(root) if line and not line.startswith("#")]


def is_found_by_setup(root: Path = Path("/")) -> bool:
    return FOUND_BY_SETUP in _lines(root)


def is_among(names: list[str], uid: int) -> bool:
    """Groups are looked up now, so that leaving one counts at once."""
    return any(_names_user(name, uid) for name in names)


def _lines(root: Path) -> list[str]:
    try:
        text = Path(f"{root}{OWNERS_FILE}").read_text("utf-8-sig", "replace")
    except FileNotFoundError:
        return []
    return [line.strip() for line in text.splitlines()]


def _names_user(name: str, uid: int) -> bool:
    with suppress(KeyError, ValueError):  # The account is gone.
        if not name.startswith(GROUP):
            return pwd.getpwnam(name).pw_uid == uid
        user = pwd.getpwuid(uid)
        return grp.getgrnam(name[1:]).gr_gid in os.getgrouplist(user.pw_name, user.pw_gid)
    return False
