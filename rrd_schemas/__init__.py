"""Each format version's RRD layout, read from its `vN.rrdschema` file."""

import os
from functools import cache
from typing import NamedTuple

STEP = 60


class Schema(NamedTuple):
    definitions: tuple[str, ...]
    columns: tuple[str, ...]
    rows_by_step: dict[int, int]  # seconds a row -> rows kept, finest first


@cache
def load(version: int) -> Schema:
    path = os.path.join(os.path.dirname(__file__), f"v{version}.rrdschema")
    with open(path, encoding="ascii") as file:
        definitions = tuple(word for line in file for word in line.partition("#")[0].split())
    fields = [definition.split(":") for definition in definitions]
    return Schema(
        definitions,
        columns=tuple(field[1] for field in fields if field[0] == "DS"),
        rows_by_step={int(field[3]) * STEP: int(field[4]) for field in fields if field[0] == "RRA"},
    )
