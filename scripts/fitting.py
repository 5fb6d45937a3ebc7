"""Fitting the constants to machines' histories. scripts/fit-model runs this."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from math import exp
from statistics import fmean
from typing import NamedTuple

from ownerfactor.base.levels import HOUR, QUARTER
from ownerfactor.model.forecast.clock import PER_DAY, PER_HOUR, PER_WEEK, UtcOffset
from ownerfactor.model.forecast.coarse import CHANCE_HOURS
from ownerfactor.model.forecast.constants import Constants, Positive, Share
from ownerfactor.model.forecast.forecaster import Forecaster, Timeline, chance
from ownerfactor.model.forecast.model import Model
from ownerfactor.model.forecast.quarters import UNKNOWN
from ownerfactor.model.forecast.scores import FlatRate

_LENGTH = 14 * PER_WEEK * QUARTER  # the most that a machine ever learns from
_KNOWN_FIRST = 14 * PER_DAY
# Both come round to every quarter of the week. Forecasts are dear, and near ones say the same.
_EVERY = 5 * QUARTER
_JUDGED_EVERY = 5 * _EVERY
_FIRST_STEP = 0.6
# A smaller gain is more likely the sample's luck than a better model.
_WORTHWHILE = 0.0002


class Stretch:
    """Some weeks of one machine, from which a new model learns as it is judged."""

    def __init__(self, timeline: Timeline, start: int, end: int, utc_offset: UtcOffset) -> None:
        self._timeline, self._start, self._utc_offset = timeline, start, utc_offset
        quarters = timeline.between(start, end)
        known = [n for n, letter in enumerate(quarters) if letter != UNKNOWN]
        ready = start + known[_KNOWN_FIRST] * QUARTER if len(known) > _KNOWN_FIRST else end
        free = [at for at in range(start, end, _EVERY) if timeline.stayed_free(at - QUARTER, at)]
        self.cases: dict[int, list[tuple[int, bool]]] = {}
        self.flat_errors = dict.fromkeys(CHANCE_HOURS, 0.0)
        for hours in CHANCE_HOURS:
            seconds = hours * HOUR
            outcomes = {
                at: outcome
                for at in free
                if at + seconds <= end
                and (outcome := timeline.stayed_free(at, at + seconds)) is not None
            }
            flat_rate = FlatRate(outcomes, seconds)
            for at, outcome in outcomes.items():
                if at >= ready and (at - start) % _JUDGED_EVERY == 0:
                    self.cases.setdefault(at, []).append((hours, outcome))
                    self.flat_errors[hours] += (flat_rate.at(at) - outcome) ** 2

    def errors(self, constants: Constants) -> dict[int, float]:
        """The sum of the forecasts' squared errors, by the job's hours."""
        forecaster = Forecaster(Model(constants), self._start, self._utc_offset)
        errors = dict.fromkeys(CHANCE_HOURS, 0.0)
        for at in sorted(self.cases):
            forecaster.see(self._timeline.between(forecaster.time, at))
            for hours, outcome in self.cases[at]:
                risks = forecaster.risks(hours * PER_HOUR)
                errors[hours] += (chance(risks, constants.spread) - outcome) ** 2
        return errors


def draw_stretches(
    timelines: Iterable[Timeline], period: range, utc_offset: UtcOffset, most: int
) -> list[Stretch]:
    """A seeded sample of those that have something to judge. Nothing after `period` is read."""
    starts = range(period.start - period.start % QUARTER, period.stop, _LENGTH)
    places = [(timeline, start) for timeline in timelines for start in starts]
    random.Random(0).shuffle(places)
    drawn: list[Stretch] = []
    for timeline, start in places:
        end = min(start + _LENGTH, period.stop)
        if len(drawn) < most and (stretch := Stretch(timeline, start, end, utc_offset)).cases:
            drawn.append(stretch)
    return drawn


def against_flat_rate(stretches: Sequence[Stretch], constants: Constants) -> float:
    """The Brier score as a multiple of the flat rate's, averaged over the lengths of job."""
    errors = [stretch.errors(constants) for stretch in stretches]
    flat = {hours: sum(s.flat_errors[hours] for s in stretches) for hours in CHANCE_HOURS}
    return fmean(sum(e[hours] for e in errors) / flat[hours] for hours in flat if flat[hours])


class Improvement(NamedTuple):
    name: str
    constants: Constants
    loss: float


def search(
    loss: Callable[[Constants], float], start: Constants, names: Sequence[str], rounds: int
) -> Iterator[Improvement]:
    """Moves one constant at a time for as long as that helps. Each round halves the step."""
    best, least = start, loss(start)
    for size in (_FIRST_STEP / 2**done for done in range(rounds)):
        for name in names:
            before = best
            for step in (size, -size):
                while (found := loss(tried := _moved(best, name, step))) < least - _WORTHWHILE:
                    best, least = tried, found
                    yield Improvement(name, best, least)
                if best != before:
                    break


def _moved(constants: Constants, name: str, step: float) -> Constants:
    """A step that cannot leave the constant's range."""
    value, kind = getattr(constants, name), Constants.__annotations__[name]
    if kind is Share:
        odds = value / (1 - value) * exp(step)
        value = min(odds / (1 + odds), 0.9999)
    else:
        value = value * exp(step) if kind is Positive else value + step / 2
    return constants._replace(**{name: float(f"{value:.4g}")})  # type: ignore[arg-type]
