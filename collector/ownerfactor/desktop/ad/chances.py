"""The forecast as attributes, and the file through which the sampler keeps them current.

The ad has only the chances from now, which go out of date long before the cron's next run. So the
cron leaves those of the coming quarter hours on the disk, and the sampler passes on the present's.
It also leaves those that would follow a visit, so that the owner's leaving needs no run of it.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ownerfactor.base.files import modified_at, overwrite, read_json
from ownerfactor.condor.classad import Expiring, Expression, Value
from ownerfactor.model.forecast.coarse import CHANCE_HOURS, chance_expression
from ownerfactor.model.job_length import DEFAULT_HOURS, job_hours

FREE_CHANCE, FINISH_CHANCE = "OwnerFreeChance", "OwnerFinishChance"
_FILE = "chances.cache"

Chances = Mapping[str, Sequence[float]]  # by one of those names, for each of CHANCE_HOURS


class Prospect(NamedTuple):
    """The forecast for a stretch of time, if the machine is free then."""

    start: int
    end: int
    last_visit: int  # the start of the quarter hour in which the owner was last here, or 0
    chances: Chances
    visits: Sequence[int]  # the lengths of past visits that began at about this hour


def chances_by_length(chances: Chances, until: int, taken: bool) -> dict[str, Value]:
    return {
        f"{name}{hours}h": Expiring(0.0 if taken else float(chance), until)
        for name, row in chances.items()
        for hours, chance in zip(CHANCE_HOURS, row, strict=True)
    }


def chances_for_job(chances: Chances, taken: bool) -> dict[str, Value]:
    """The chance for a job's own length. The text is fixed, and reads `chances_by_length`'s."""
    values: dict[str, Value] = {"OwnerJobHours": job_hours()}
    for name, row in chances.items():
        usual = 0.0 if taken else row[CHANCE_HOURS.index(DEFAULT_HOURS)]
        values[name] = Expression(chance_expression(name), usual)
    return values


def save_prospects(state_dir: Path, stretches: Sequence[Prospect]) -> None:
    with suppress(OSError):  # The cron's own chances then serve, until they expire.
        if stretches:
            overwrite(state_dir / _FILE, json.dumps(stretches).encode())
        else:
            (state_dir / _FILE).unlink(missing_ok=True)


class SavedProspects:
    """The cron's file as the sampler sees it. It is read again only when it has changed."""

    def __init__(self, state_dir: Path) -> None:
        self._path = state_dir / _FILE
        self._written_at: int | None = None
        self._prospects: list[Prospect] = []

    def at(self, now: int, last_visit: int) -> Prospect:
        """The forecast for `now`, given when the owner was last here. It may have no chances."""
        written_at = modified_at(self._path)
        if written_at != self._written_at or not self._prospects:
            self._prospects = read_json(self._path, _prospects_from) or []
            self._written_at = written_at
        fitting = (p for p in self._prospects if p.start <= now < p.end)
        possible = (p for p in fitting if p.last_visit <= last_visit)
        return max(possible, key=lambda p: p.last_visit, default=Prospect(now, now, 0, {}, ()))


def _prospects_from(saved: Any) -> list[Prospect]:
    return [
        Prospect(int(start), int(end), int(last_visit), _checked(chances), sorted(map(int, visits)))
        for start, end, last_visit, chances, visits in saved
    ]


def _checked(chances: Any) -> Chances:
    return {
        name: [float(chance) for chance, _ in zip(row, CHANCE_HOURS, strict=True)]
        for name, row in chances.items()
        if name in (FREE_CHANCE, FINISH_CHANCE)
    }
