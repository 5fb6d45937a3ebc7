"""Which accounts are people's, by the numbering that Linux distributions and systemd share."""

import pwd

_NOT_PEOPLE = (range(1000), range(60578, 65536))  # the system's; then services' own, and nobody


def is_person(uid: int) -> bool:
    return not any(uid in accounts for accounts in _NOT_PEOPLE)


def uid_of(name: str) -> int | None:
    try:
        return pwd.getpwnam(name).pw_uid
    except KeyError:
        return None
