"""Files of job ads: history, epoch_history, startd_history, and what `condor_history` prints."""

import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import IntEnum
from itertools import chain
from pathlib import Path

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.text import encoding_of, open_bytes
from ownerfactor.condor.collector import number

_BLOCK = 2**16
_LONGEST_ENTRY = 2**24
_MOST_LINES = 200_000  # in one entry
_TOO_LARGE = "an entry this large cannot be from HTCondor's records of jobs"
_IDENTITY = ("clusterid", "globaljobid")
_JOB_ATTRIBUTE = re.compile(r"(?im)^[ \t]*(?:ClusterId|GlobalJobId)[ \t]*=")
_NO_ADS = re.compile(r"\s*(?:\[\s*\]|(?:<[?!].*>\s*)*<classads>\s*</classads>)?\s*")
# From HTCondor 24, the epoch file also has entries for transfers and the like.
_OTHER_BANNER = re.compile(r"\*\*\* (?!EPOCH\b)[A-Z]+\b")
_MARKUP = re.compile(
    r'(?i)"(?:ClusterId|GlobalJobId|EventTypeNumber)"\s*(?:(?P<XML>>)|(?P<JSON>:))'
)
# Where ads open and close. JSON's strings are matched too, to pass over the braces in them.
_BRACKETS = {
    "XML": re.compile(r"(?P<open><c\s*>)|(?P<close></c\s*>)"),
    "JSON": re.compile(r'(?P<open>\{)|(?P<close>\})|"(?:[^"\\\n]+|\\.)*"?'),
}

_Lines = list[tuple[str, str]]  # names in lower case, and values; a blank line has neither


class JobStatus(IntEnum):
    """HTCondor's numbers for the states of a job."""

    IDLE = 1
    RUNNING = 2
    REMOVED = 3
    COMPLETED = 4
    HELD = 5
    SUSPENDED = 7


class JobAd(dict[str, str]):
    """The wanted attributes of one ad, as ClassAd text."""

    def number(self, name: str) -> float | None:
        """The attribute as a number, which may be in quotes. None if it is anything else."""
        return number(self[name].strip('" ')) if name in self else None

    def whole(self, name: str) -> int:
        """The attribute as a whole number. 0 if it is no plain number."""
        return int(self.number(name) or 0)

    def text(self, name: str) -> str:
        """The attribute as a string, with its escapes as written. Empty if it is no string."""
        value = self.get(name, "").strip()
        return value[1:-1] if value.startswith('"') else ""

    def is_true(self, name: str) -> bool:
        return self.get(name, "").lower() == "true"


def text_blocks(path: Path) -> Iterator[str]:
    """The text of a plain or gzip file, a block at a time. It is read once, so a pipe will do."""
    with open_bytes(path) as file:
        # Windows saves a command's output as UTF-16, and marks that in the first bytes.
        text = io.TextIOWrapper(file, encoding_of(file.peek(4)[:4]), errors="replace")
        while block := text.read(_BLOCK):
            yield block.removeprefix("\ufeff")


def with_first(blocks: Iterable[str]) -> tuple[str, Iterator[str]]:
    """The first block, which shows what kind of file it is, and all the blocks from that one."""
    rest = iter(blocks)
    first = next(rest, "")
    return first, chain([first], rest)


def is_history(first_block: str) -> bool:
    """Whether the file holds job ads, or is what a history with no job looks like."""
    found = _JOB_ATTRIBUTE.search(first_block) or _NO_ADS.fullmatch(first_block)
    return bool(found) or is_markup(first_block)


def is_markup(first_block: str) -> bool:
    """Whether the file holds ads in XML or JSON."""
    return _MARKUP.search(first_block) is not None


def entries(blocks: Iterable[str], names: Sequence[str]) -> Iterator[JobAd]:
    """Each ad in a file of any form. One that is damaged or cut off gives an empty entry.

    The named attributes are found in any letter case, and spelled as they are there.
    """
    spellings = {name.lower(): name for name in (*names, "EpochAdType")}
    first, blocks = with_first(blocks)
    if markup := _MARKUP.search(first):
        ads = _markup_ads(blocks, str(markup.lastgroup), spellings)
    else:
        ads = _text_ads(lines_of(blocks))
    for ad in ads:
        entry = JobAd((spellings[name], value.strip()) for name, value in ad if name in spellings)
        if entry.pop("EpochAdType", '"EPOCH"') == '"EPOCH"':
            yield entry


def lines_of(blocks: Iterable[str]) -> Iterator[str]:
    rest = ""
    for block in blocks:
        *lines, rest = (rest + block).split("\n")
        if len(rest) > _LONGEST_ENTRY:
            raise OwnerFactorError(_TOO_LARGE)
        yield from lines
    yield rest


def with_rotations(path: Path) -> list[Path]:
    """A history file and its dated copies, oldest first, leaving out any that is missing."""
    rotated = sorted(path.parent.glob(f"{path.name}.[0-9]*T[0-9]*"))
    return [*rotated, path] if path.exists() else rotated


def _text_ads(lines: Iterable[str]) -> Iterator[_Lines]:
    """The ads in a text file. Each ends at a banner, or else where a second ClusterId comes."""
    ad: _Lines = []
    named: set[str] = set()
    has_banners = False
    for line in lines:
        if line.startswith("*** "):
            if any(value for _, value in ad) and not _OTHER_BANNER.match(line):
                yield ad
            ad, named, has_banners = [], set(), True
            continue
        name, _, value = line.partition("=")
        name = name.strip().lower()
        ad.append((name, value))
        if name in named:
            end = _end_of_first([name for name, _ in ad])
            yield ad[:end]
            ad = ad[end:]
            named = {name for name, _ in ad if name in _IDENTITY}
        elif name in _IDENTITY:
            named.add(name)
        elif len(ad) > _MOST_LINES:
            raise OwnerFactorError(_TOO_LARGE)
    if any(value and name.isidentifier() for name, value in ad):
        yield [] if has_banners else ad


def _end_of_first(names: list[str]) -> int:
    """Where the second of two joined ads begins: not later than the first name that repeats."""
    places: dict[str, int] = {}
    repeat = next(i for i, name in enumerate(names) if name and places.setdefault(name, i) != i)
    start = min(places.values())
    blanks = [i for i in range(start + 1, repeat) if names[i - 1] and not names[i]]
    # Files from PER_JOB_HISTORY_DIR end with no blank line, but each is in alphabetical order.
    restarts = [i for i in range(start + 1, repeat + 1) if names[i] < names[i - 1]]
    return next((found[0] for found in (blanks, restarts) if len(found) == 1), repeat)


def _markup_ads(blocks: Iterable[str], form: str, wanted: Mapping[str, str]) -> Iterator[_Lines]:
    """The ads in an XML or JSON file.

    HTCondor's parser is given one ad at a time, since it takes no JSON list and stops at any
    damage.
    """
    rest = ""
    for block in blocks:
        text, depth, start, end = rest + block, 0, 0, 0
        for bracket in _BRACKETS[form].finditer(text):
            if bracket["open"]:
                start, depth = start if depth else bracket.start(), depth + 1
            elif bracket["close"] and depth:
                depth -= 1
                if not depth:
                    end = bracket.end()
                    yield _parsed(text[start:end], form, wanted)
        rest = text[end:]
        if len(rest) > _LONGEST_ENTRY:
            raise OwnerFactorError(_TOO_LARGE)
    if any(bracket["open"] for bracket in _BRACKETS[form].finditer(rest)):
        yield []


def _parsed(text: str, form: str, wanted: Mapping[str, str]) -> _Lines:
    import classad2

    try:
        ad = classad2.parseNext(text, classad2.ParserType[form])
    except ValueError:
        return []
    return [(name.lower(), repr(ad.lookup(name))) for name in ad or () if name.lower() in wanted]
