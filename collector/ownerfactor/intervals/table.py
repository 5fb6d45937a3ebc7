"""Finds named columns in a CSV file, however a spreadsheet or a person saved it."""

import csv
import gzip
import io
import zlib
from collections.abc import Iterator, Sequence
from itertools import islice
from operator import itemgetter
from pathlib import Path

from ownerfactor.errors import OwnerFactorError

MAX_MIB = 512
_LINES_BEFORE_HEADER = 100
_DELIMITERS = ",;\t|"
_GZIP_MAGIC = b"\x1f\x8b"


class Table:
    """The whole file is held, so that it may be a pipe and still be read twice."""

    def __init__(self, path: Path, columns: Sequence[str]) -> None:
        self.path = path
        self._columns = columns
        self._data = _read(path)

    def error(self, line: int, problem: str) -> OwnerFactorError:
        return OwnerFactorError(f"{self.path}, line {line}: {problem}")

    def rows(self) -> Iterator[tuple[int, tuple[str, ...]]]:
        """Each line's number and its cells in the wanted columns."""
        lines = io.TextIOWrapper(io.BytesIO(self._data), encoding="utf-8-sig", newline="")
        line = 0
        try:
            header_line, delimiter, header = self._find_header(lines)
            line = header_line
            pick = itemgetter(*(header.index(column) for column in self._columns))
            reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
            for cells in reader:
                line = header_line + reader.line_num
                if len(cells) < len(header):
                    cells += [""] * (len(header) - len(cells))
                yield line, pick(cells)
        except csv.Error as error:
            raise self.error(line + 1, f"cannot be read as CSV ({error})") from None
        except UnicodeDecodeError:
            raise OwnerFactorError(f"{self.path} is not UTF-8; save it as CSV UTF-8") from None

    def is_filler(self, cells: Sequence[str]) -> bool:
        """Whether a row is blank, a comment, or the header again, as `cat` of files leaves it."""
        names = [name for cell in cells if (name := _name(cell))]
        return not names or names == list(self._columns) or names[0].startswith("# ")

    def _find_header(self, lines: Iterator[str]) -> tuple[int, str, list[str]]:
        nearest, missing = 0, list(self._columns)
        for number, line in enumerate(islice(lines, _LINES_BEFORE_HEADER), 1):
            for delimiter in _DELIMITERS:
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                header = [_name(cell) for cell in cells]
                absent = [column for column in self._columns if column not in header]
                if not absent:
                    if doubled := [name for name in self._columns if header.count(name) > 1]:
                        raise self.error(number, f"two columns are named {doubled[0]}")
                    return number, delimiter, header
                if len(absent) < len(missing):
                    nearest, missing = number, absent
        wanted = ",".join(self._columns)
        if nearest:
            raise self.error(nearest, f"no column is named {' or '.join(missing)}; write {wanted}")
        raise OwnerFactorError(f"{self.path} has no header; start it with the line {wanted}")


def _name(cell: str) -> str:
    return cell.lstrip("\ufeff").strip().strip('"').lower()


def _read(path: Path) -> bytes:
    limit = MAX_MIB * 2**20
    try:
        with path.open("rb") as file:
            packed = file.peek(2).startswith(_GZIP_MAGIC)
            data = (gzip.GzipFile(fileobj=file) if packed else file).read(limit + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise OwnerFactorError(f"{path} is a damaged gzip file ({error})") from None
    except OSError as error:
        raise OwnerFactorError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > limit:
        raise OwnerFactorError(f"{path} holds more than {MAX_MIB} MiB of text; split it up")
    return data
