"""What a log's path tells: logs/pc17/wtmp.1.gz is pc17's, and was rotated from wtmp."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

# StartLog.old, StartLog.20240304T084000, wtmp.1, wtmp-20240304, but not wtmp.10.0.0.7
_ROTATION = r"(?:\.old|[._-]\d{8}(?:T\d{6})?|\.\d\d?(?!\.?\d))"

_KIND = r"(?:startlogs?|wtmp(?:db)?|last(?:[_-]?f)?|logins|logs?|txt|out|db|old|gz)"
_NOT_A_NAME = re.compile(rf"(?:^|[._-]){_KIND}{_ROTATION}?(?=$|[._-])", re.IGNORECASE)
_SYSTEM_FOLDERS = {"var", "lib", "condor"}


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
    return {path: _name(whole.relative_to(top)) for path, whole in absolute.items()}


def _name(path: Path) -> str:
    parts = (_NOT_A_NAME.sub("", part).strip("._-") for part in path.parts)
    return "/".join(dict.fromkeys(part for part in parts if part and part not in _SYSTEM_FOLDERS))
