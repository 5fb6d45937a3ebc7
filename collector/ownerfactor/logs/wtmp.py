"""Binary wtmp files and wtmpdb databases, turned into text by the system's own `last`."""

import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timezone
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from ownerfactor.base.errors import OwnerFactorError, ProgramError
from ownerfactor.base.programs import run_program
from ownerfactor.logs import last_text
from ownerfactor.logs.format import InputFile
from ownerfactor.logs.last_text import LastEntry

# A record's type, its process id, and its terminal's name, padded with zeros.
_RECORD = re.compile(rb"[\x01-\x09]\0\0\0...\0[ -~]{0,31}\0.{340}", re.DOTALL)
_RECORD_BYTES = (384, 400)  # The second is on 64-bit ARM.


def is_wtmp(file: InputFile) -> bool:
    return bool(_RECORD.match(file.head))


def is_wtmpdb(file: InputFile) -> bool:
    return file.head.startswith(b"SQLite format 3\0") and b"TABLE wtmp" in file.head


def read_wtmp(files: Sequence[InputFile]) -> list[LastEntry]:
    """The entries of rotated files, joined, since a login may begin in one and end in the next."""
    contents = {file.whole(): file.path for file in files}
    for content, path in contents.items():
        if all(len(content) % size for size in _RECORD_BYTES):
            raise OwnerFactorError(f"{path} is a damaged wtmp file: it ends within a record")

    def usual_time(content: bytes) -> float:
        """A file's median time. Its earliest may come from a clock that was not yet set."""
        entries = _from_wtmp(content, contents[content])
        return median([entry.start for entry in entries if entry.kind != "boot"] or [0])

    in_order = sorted(contents, key=usual_time) if len(contents) > 1 else contents
    return _from_wtmp(b"".join(in_order), files[0].path)


def read_wtmpdb(file: InputFile) -> list[LastEntry]:
    with _copy(file.whole(), file.path) as copy:
        return _run_last(["wtmpdb", "last"], copy, file.path)


def _from_wtmp(content: bytes, path: Path) -> list[LastEntry]:
    with _copy(content, path) as copy:
        last = shutil.which("last")
        if not shutil.which("wtmpdb") or (last and Path(last).resolve().name != "wtmpdb"):
            return _run_last(["last"], copy, path)
        # This `last` reads databases only.
        database = copy.with_suffix(".db")
        _run("wtmpdb", "import", "-f", str(database), str(copy))
        return _run_last(["wtmpdb", "last"], database, path)


@contextmanager
def _copy(content: bytes, path: Path) -> Iterator[Path]:
    """A scratch copy for `last`. The original may be packed or a pipe, and must not change."""
    with TemporaryDirectory(prefix="ownerfactor-") as folder:
        copy = Path(folder, "wtmp")
        copy.write_bytes(content)
        try:
            yield copy
        except ProgramError as error:
            raise OwnerFactorError(
                f"cannot read {path}: {error}; run `last -F` on its machine, and give that text"
            ) from None


def _run_last(last: list[str], copy: Path, path: Path) -> list[LastEntry]:
    text = _run(*last, "-F", "-x", "-f", str(copy))
    return last_text.parse(text.splitlines(), path, timezone.utc)


def _run(*command: str) -> str:
    environment = {"TZ": "UTC", "LC_ALL": "C"}
    return run_program(*command, timeout=300, environment=environment)
