"""Whether the sampler and the crons have been started since their code or settings changed."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from ownerfactor.files import read_working_file, replace_file
from ownerfactor.install.dropins import shipped
from ownerfactor.session.protocol import SOCKET_DIR

# Written last, so a setup that was cut short is finished by the next one.
_STAMP = Path(SOCKET_DIR) / "setup.sha256"


def digest(dropin: str, unit: str, values: Sequence[str | None]) -> str:
    """The code itself counts, since two builds can have one version number."""
    total = hashlib.sha256(repr((dropin, unit, values)).encode())
    for path in (*sorted(Path(__file__).parents[1].rglob("*.py")), shipped("live.sh")):
        total.update(path.read_bytes())
    return total.hexdigest()


def last_digest() -> str | None:
    try:
        return read_working_file(_STAMP).decode(errors="replace")
    except FileNotFoundError:
        return None


def remember(digest: str) -> None:
    replace_file(_STAMP, digest.encode())
