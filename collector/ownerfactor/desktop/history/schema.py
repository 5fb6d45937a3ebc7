"""Each format version's RRD layout, read from its `vN.rrdschema` file."""

from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from ownerfactor.base.levels import DAY

STEP = 60
KEPT = 732 * DAY


class Schema(NamedTuple):
    definitions: tuple[str, ...]
    columns: tuple[str, ...]
    rows_by_step: dict[int, int]  # seconds a row -> rows kept, finest first


@cache
def load_schema(version: int) -> Schema:
    # importlib.resources is too slow to import for the cron.
    folder = import_module("ownerfactor.rrd_schemas").__path__[0]
    with open(Path(folder, f"v{version}.rrdschema"), encoding="utf-8") as file:
        definitions = tuple(word for line in file for word in line.partition("#")[0].split())
    fields = [definition.split(":") for definition in definitions]
    return Schema(
        definitions,
        columns=tuple(field[1] for field in fields if field[0] == "DS"),
        rows_by_step={int(field[3]) * STEP: int(field[4]) for field in fields if field[0] == "RRA"},
    )
