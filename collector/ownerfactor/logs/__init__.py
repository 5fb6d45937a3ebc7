"""History from files that a machine already has, for `import` and `replay`.

To add a format, write a file here with `NAME`, `recognises` and `read`, and list it in FORMATS.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import tzinfo
from pathlib import Path

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.levels import OFF, UNKNOWN, Span
from ownerfactor.base.words import some_of
from ownerfactor.logs import logins, startlog
from ownerfactor.logs.format import Evidence, Format, InputFile, known, stacked
from ownerfactor.logs.intervals import reader as interval_file
from ownerfactor.logs.intervals.table import NoHeader
from ownerfactor.logs.names import machine_names, rotated

# Where two disagree about the owner, the earlier is believed.
FORMATS: list[Format] = [interval_file, startlog, logins]


def read_files(
    paths: Sequence[Path], zone: tzinfo | None, live: bool = False
) -> Iterator[Evidence]:
    """What the files of each format say about each machine, in the order of FORMATS."""
    formats = _recognised(paths, live)
    # An interval file names its machines. A log does not, so its path has to.
    names = machine_names([file.path for file in formats if formats[file] is not interval_file])
    groups: dict[tuple[int, str], list[InputFile]] = defaultdict(list)
    for file, format in formats.items():
        groups[FORMATS.index(format), names.get(file.path, "")].append(file)
    try:
        for (rank, machine), files in sorted(groups.items()):
            yield from FORMATS[rank].read(machine, files, zone)
    except NoHeader as error:
        raise OwnerFactorError(
            f"{error}, and is not a StartLog, a wtmp or wtmpdb file, or the text of `last -F`"
        ) from None


def read_machines(
    paths: Sequence[Path], zone: tzinfo | None, warn: Callable[[str], object]
) -> dict[str, list[Span]]:
    """Each machine's free, owner and off time: sorted, disjoint, and with neighbours joined."""
    layers: dict[str, list[list[Span]]] = defaultdict(list)
    warned: dict[str, list[str]] = defaultdict(list)
    for evidence in read_files(paths, zone):
        machine = evidence.machine or evidence.paths[0].absolute().parent.name
        layers[machine].append(evidence.presence)
        for warning in evidence.warnings:
            warned[warning].append(machine)
    for path in paths:
        if path.is_file() and not path.stat().st_size and not rotated(path):
            warned["empty, so left out"].append(str(path))
    for warning, names in warned.items():
        warn(f"{some_of(names)}: {warning}")
    machines = {name: known(presence(layers.pop(name))) for name in sorted(layers)}
    if not any(machines.values()):
        raise nothing_in(paths)
    return {name: spans for name, spans in machines.items() if spans}


def presence(layers: Sequence[list[Span]]) -> list[Span]:
    """One machine's presence from several formats.

    Whichever saw it running beats one that says off, since a stopped startd looks like that.
    """
    if len(layers) == 1:
        return layers[0]
    running = ([s for s in layer if s.levels not in (OFF, UNKNOWN)] for layer in layers)
    return stacked(*running, *map(known, layers), *layers)


def nothing_in(paths: Sequence[Path | str]) -> OwnerFactorError:
    where = paths[0] if len(paths) == 1 else "these files"
    return OwnerFactorError(f"there is no free, owner or off time in {where}")


def _recognised(paths: Sequence[Path], live: bool) -> dict[InputFile, Format]:
    """Each file once, with the rotated files of a log. An empty file is left out."""
    formats: dict[InputFile, Format] = {}
    waiting, seen = list(paths), set()
    for path in waiting:
        if path.resolve() in seen:
            continue
        seen.add(path.resolve())
        file = InputFile(path, live)
        format = next((format for format in FORMATS if format.recognises(file)), interval_file)
        if file.head:
            formats[file] = format
        if format is not interval_file or not file.head:
            waiting += rotated(path)
    return formats
