"""HTCondor's records of jobs: history, epoch_history, startd_history, or `condor_history -long`."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from ownerfactor.errors import OwnerFactorError
from ownerfactor.text import open_text

_BLOCK = 2**17  # It stays in the processor's cache.
_LONGEST_ENTRY = 2**24
_BANNER = re.compile(r"\n\*\*\* (\w*).*")
_BLANK_LINE = re.compile(r"\n()(?=\n)")
_JOB_ATTRIBUTE = re.compile(r"^(?:ClusterId|GlobalJobId) = ", re.MULTILINE)
# From HTCondor 24, the epoch file also has entries for transfers and the like.
_JOB_BANNERS = ("Offset", "ProcId", "EPOCH", "")


class Entry(dict[str, str]):
    """The wanted attributes of one entry, as ClassAd text."""

    def number(self, name: str) -> float | None:
        """None unless it is a plain number, which may be in quotes."""
        try:
            value = float(self[name].strip('" ')) if name in self else math.nan
        except ValueError:
            return None
        return value if math.isfinite(value) else None

    def text(self, name: str) -> str:
        """Empty unless it is a string. Escapes stay as they were written."""
        value = self.get(name, "").strip()
        return value[1:-1] if value.startswith('"') else ""


def text_blocks(path: Path) -> Iterator[str]:
    """A plain or gzip file, a piece at a time. It is read once, so it may be a pipe."""
    with open_text(path) as text:
        while block := text.read(_BLOCK):
            yield block


def is_history(first_block: str) -> bool:
    return _JOB_ATTRIBUTE.search(first_block) is not None


def entries(
    blocks: Iterable[str], names: Sequence[str], any_case: Sequence[str] = ()
) -> Iterator[Entry]:
    """`names` are spelled as HTCondor writes them. `any_case`, which is slower, is for the
    attributes that users type."""
    wanted = "|".join([*_by_first_letter(names), *(f"(?i:{name})" for name in any_case)])
    find = re.compile(rf"\n({wanted}) = (.*)", re.ASCII).findall
    spellings = {name.lower(): name for name in any_case}
    known = {*names, *any_case}
    for text in _entry_texts(blocks):
        if entry := Entry(find(text)):
            for name in entry.keys() - known if any_case else ():
                entry[spellings[name.lower()]] = entry.pop(name)
            yield entry


def with_rotations(path: Path) -> list[Path]:
    """Those that exist of a history file and its dated copies, oldest first."""
    rotated = sorted(path.parent.glob(f"{path.name}.[0-9]*T[0-9]*"))
    return [*rotated, path] if path.exists() else rotated


def _by_first_letter(names: Iterable[str]) -> Iterator[str]:
    """`re` tries each alternative on each line, so a few groups are quicker than many names."""
    for letter, group in groupby(sorted(names), itemgetter(0)):
        yield f"{letter}(?:{'|'.join(name[1:] for name in group)})"


def _entry_texts(blocks: Iterable[str]) -> Iterator[str]:
    rest, separator = "\n", _BLANK_LINE
    for block in blocks:
        text = rest + block
        if separator is _BLANK_LINE and _BANNER.search(text):
            separator = _BANNER
        whole_lines = text.rfind("\n")
        *ended, rest = separator.split(text[:whole_lines])
        rest += text[whole_lines:]
        if len(rest) > _LONGEST_ENTRY:
            raise OwnerFactorError("an entry of over 16 MiB cannot be from HTCondor's history")
        for body, banner in zip(ended[::2], ended[1::2], strict=True):
            if banner in _JOB_BANNERS:
                yield body
    # With banners, an entry that has none yet is still being written.
    last, *ending = _BANNER.split(rest)
    if separator is _BLANK_LINE or (ending and ending[0] in _JOB_BANNERS):
        yield last
