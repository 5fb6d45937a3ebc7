"""Finds named columns in a CSV file, however a spreadsheet or a person saved it."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.text import encoding_of

_LINES_BEFORE_HEADER = 100
_DELIMITERS = ",;\t|"


class NoHeader(OwnerFactorError):
    """No line of the file names any of the columns."""


class Row(NamedTuple):
    line: int
    wanted: tuple[str, ...]  # the cells in the named columns
    cells: list[str]


class Table:
    def __init__(self, path: Path, data: bytes, columns: Sequence[str]) -> None:
        self.path = path
        self._columns = columns
        self._data = data
        self._encoding = encoding_of(data)

    def error(self, line: int, problem: str) -> OwnerFactorError:
        return OwnerFactorError(f"{self.path}, line {line}: {problem}")

    def rows(self) -> Iterator[Row]:
        """The rows below the header. One that runs over several lines has its first's number."""
        lines = io.TextIOWrapper(io.BytesIO(self._data), self._encoding, "replace", newline="")
        header_line, delimiter, header = self._find_header(lines)
        pick = itemgetter(*(header.index(column) for column in self._columns))
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        line = header_line + 1
        try:
            for cells in reader:
                if len(cells) < len(header):
                    cells += [""] * (len(header) - len(cells))
                yield Row(line, pick(cells), cells)
                line = header_line + reader.line_num + 1
        except csv.Error as error:
            problem = f'cannot be read as CSV ({error}); look for a stray " or a ditto mark'
            raise self.error(line, problem) from None

    def is_filler(self, row: Row) -> bool:
        """Whether a row is blank, or the header again, as `cat` of files leaves it."""
        names = [name for cell in row.wanted if (name := _name(cell))]
        return not names or names == list(self._columns)

    def _find_header(self, lines: Iterator[str]) -> tuple[int, str, list[str]]:
        nearest, missing = 0, list(self._columns)
        for number, line in enumerate(islice(lines, _LINES_BEFORE_HEADER), 1):
            line = line[: csv.field_size_limit()].lstrip("\ufeff").replace("\0", "?")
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
        raise NoHeader(f"{self.path} has no header line {wanted}")


def _name(cell: str) -> str:
    return cell.lstrip("\ufeff").strip().strip('"').lower()
