"""What a log's path tells: logs/pc17/wtmp.1.gz is pc17's, and was rotated from wtmp."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

# StartLog.old, StartLog.20240304T084000, wtmp.1, wtmp-20240304, but not wtmp.10.0.0.7
_ROTATION = r"(?:\.old|[._-]\d{8}(?:T\d{6})?|\.\d\d?(?!\.?\d))"

_KIND = r"(?:startlogs?|wtmp(?:db)?|last(?:[_-]?f)?|logins)"
# "old", "db" and "out" are parts of host names too, so they go only as a file's suffixes.
_SUFFIXES = re.compile(rf"(?:(?:\.(?:txt|out|db|old|gz)|(?:^|[._-])logs?){_ROTATION}?)+$", re.I)
_KIND_WORD = re.compile(rf"(?:^|[._-]){_KIND}(?:{_ROTATION}|-old$)?(?=$|[._-])", re.I)
_NO_MACHINES_FOLDER = re.compile(rf"{_KIND}|logs?|var|lib|condor|old", re.I)


def rotated(path: Path) -> list[Path]:
    """The older files beside a log. wtmpdb puts the date before the suffix."""
    name, stem, suffix = map(re.escape, (path.name, path.stem, path.suffix))
    older = re.compile(rf"({name}{_ROTATION}|{stem}_\d{{8}}{suffix})(\.gz)?")
    return sorted(p for p in path.parent.glob("*") if older.fullmatch(p.name) and p.is_file())


def machine_names(paths: Sequence[Path]) -> dict[Path, str]:
    """What tells the paths apart, less the words that say what kind of log each is."""
    if not paths:
        return {}
    absolute = {path: Path(os.path.abspath(path)) for path in paths}
    top = os.path.commonpath([path.parent for path in absolute.values()])
    below = {path: whole.relative_to(top) for path, whole in absolute.items()}
    names = {path: _name(rest) for path, rest in below.items()}
    # Beside logs/pc17/wtmp, logs/condor/wtmp is of a host called condor.
    depths = {len(rest.parts) for rest in below.values() if _name(rest.parent / "log")}
    return {
        path: names[path] or (rest.parts[0] if len(rest.parts) in depths else "")
        for path, rest in below.items()
    }


def _name(path: Path) -> str:
    folders = [part for part in path.parent.parts if not _NO_MACHINES_FOLDER.fullmatch(part)]
    own = _KIND_WORD.sub("", _SUFFIXES.sub("", path.name)).strip("._-")
    return "/".join(dict.fromkeys(filter(None, [*folders, own])))
