"""How this machine's past 4-hour forecasts came true."""

from typing import NamedTuple

from ownerfactor.base.levels import DAY, HOUR, QUARTER
from ownerfactor.desktop.history.reader import History
from ownerfactor.model.forecast import quarters
from ownerfactor.model.forecast.clock import UtcOffset, local
from ownerfactor.model.forecast.forecaster import (
    Timeline,
    chance,
    learning_starts,
    past_forecasters,
)
from ownerfactor.model.forecast.scores import Bin, FlatRate, Score

DAYS = 28
HOURS = 4
_EVERY = 2 * QUARTER


class TrackRecord(NamedTuple):
    """Our Brier score beside a flat rate's. Lower is better; None with no forecasts to judge."""

    forecasts: int
    brier: float | None
    flat_brier: float | None
    bins: list[Bin]
    days: int = DAYS
    hours: int = HOURS


def track_record(history: History, now: int, utc_offset: UtcOffset = local) -> TrackRecord:
    """Judges a forecast for each half hour at which the machine was free."""
    end = now - now % _EVERY
    start = learning_starts(end - DAYS * DAY)
    timeline = Timeline(start, quarters.letters(history.rows(start, end, QUARTER)))
    outcomes = {
        at: outcome
        for at in range(start, end, _EVERY)
        if timeline.stayed_free(at - QUARTER, at)
        and (outcome := timeline.stayed_free(at, at + HOURS * HOUR)) is not None
    }
    times = [at for at in outcomes if at >= end - DAYS * DAY]
    flat_rate = FlatRate(outcomes, HOURS * HOUR)
    ours, flat = Score(bins=5), Score()
    for at, forecaster in zip(times, past_forecasters(timeline, times, utc_offset), strict=True):
        ours.add(chance(forecaster.risks(HOURS * HOUR // QUARTER)), outcomes[at])
        flat.add(flat_rate.at(at), outcomes[at])
    return TrackRecord(ours.count, ours.brier, flat.brier, ours.bins)
