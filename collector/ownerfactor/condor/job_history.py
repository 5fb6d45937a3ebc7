"""HTCondor's records of jobs: history, epoch_history, startd_history, or `condor_history -long`."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from ownerfactor.errors import OwnerFactorError
from ownerfactor.text import open_text

_BLOCK = 2**16  # It stays in the processor's cache.
_LONGEST_ENTRY = 2**24
_BANNER = re.compile(r"\n\*\*\* (\w*).*(?=\n)")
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
        return unquoted(self.get(name, ""))


def unquoted(value: str) -> str:
    """Empty unless it is a string. Escapes stay as they were written."""
    value = value.strip()
    return value[1:-1] if value.startswith('"') else ""


def text_blocks(path: Path) -> Iterator[str]:
    """A plain or gzip file, a piece at a time. It is read once, so it may be a pipe."""
    with open_text(path) as text:
        while block := text.read(_BLOCK):
            yield block


def is_history(first_block: str) -> bool:
    return _JOB_ATTRIBUTE.search(first_block) is not None


def entries(
    blocks: Iterable[str],
    names: Sequence[str],
    any_case: Sequence[str] = (),
    in_epochs: Sequence[str] = (),
) -> Iterator[Entry]:
    """`names` are spelled as HTCondor writes them. `any_case`, which is slower, is for the
    attributes that users type. Each name costs time, so `in_epochs` can give fewer for epochs."""
    find, find_in_epoch = _finder(names, any_case), _finder(in_epochs or names, any_case)
    spellings = {name.lower(): name for name in any_case}
    known = {*names, *any_case}
    for text, kind in _entry_texts(blocks):
        if kind in _JOB_BANNERS and (
            entry := Entry(find_in_epoch(text) if kind == "EPOCH" else find(text))
        ):
            for name in entry.keys() - known if any_case else ():
                entry[spellings[name.lower()]] = entry.pop(name)
            yield entry


def with_rotations(path: Path) -> list[Path]:
    """Those that exist of a history file and its dated copies, oldest first."""
    rotated = sorted(path.parent.glob(f"{path.name}.[0-9]*T[0-9]*"))
    return [*rotated, path] if path.exists() else rotated


def _finder(names: Sequence[str], any_case: Sequence[str]) -> Callable[[str], list[Any]]:
    wanted = "|".join([_any_of(names), *(f"(?i:{name})" for name in any_case)])
    return re.compile(rf"\n({wanted}) = (.*)", re.ASCII).findall


def _any_of(names: Iterable[str]) -> str:
    """`re` tries each alternative on each line, so it is quicker with each beginning named once."""
    branches = [
        letter + _any_of(name[1:] for name in group) if letter else ""
        for letter, group in groupby(sorted(names), lambda name: name[:1])
    ]
    return f"(?:{'|'.join(branches)})"


def _entry_texts(blocks: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each with the first word of the banner that ends it. Without banners, a blank line does."""
    rest, has_banners = "\n", False
    for block in chain(blocks, ["\n\n"]):
        text, start = rest + block, 0
        has_banners = has_banners or any(_banners(text))
        for ending in _banners(text) if has_banners else _BLANK_LINE.finditer(text):
            yield text[start : ending.start()], ending[1]
            start = ending.end()
        rest = text[start:]  # At the end, this is an entry that is still being written.
        if len(rest) > _LONGEST_ENTRY:
            raise OwnerFactorError("an entry of over 16 MiB cannot be from HTCondor's history")


def _banners(text: str) -> Iterator[re.Match[str]]:
    """Looking for one character is several times quicker than any longer search."""
    position = 0
    while (star := text.find("*", position + 1)) > 0:
        banner = _BANNER.match(text, star - 1)
        position = banner.end() if banner else star
        if banner:
            yield banner
