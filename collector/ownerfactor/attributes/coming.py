"""The chances that the ad is to have in each quarter hour until after the cron's next run."""

from collections.abc import Sequence

from ownerfactor.attributes.chances import FINISH_CHANCE, FREE_CHANCE, Coming
from ownerfactor.forecast import quarters
from ownerfactor.forecast.clock import local
from ownerfactor.forecast.coarse import CHANCE_HOURS, coarse
from ownerfactor.forecast.outlook import Outlook, chance_between
from ownerfactor.forecast.stay import finish_chance
from ownerfactor.forecast.visits import REMEMBERED, Visits
from ownerfactor.history.reader import History
from ownerfactor.levels import HOUR, QUARTER

_QUARTERS = 7


def coming_chances(
    outlook: Outlook, history: History, now: int, keeps_suspended: bool
) -> list[Coming]:
    first = now - now % QUARTER
    if keeps_suspended:
        past = quarters.letters(history.rows(first - REMEMBERED, first, QUARTER))
        visits = Visits(first - REMEMBERED, past, local)
    stretches = []
    for ahead, start in enumerate(range(first, first + _QUARTERS * QUARTER, QUARTER)):
        free = _by_length(outlook.risks, max(ahead, outlook.elapsed))
        chances, like = {FREE_CHANCE: coarse(free)}, []
        if keeps_suspended:
            switched_on = _by_length(outlook.shutdown_risks, max(ahead, outlook.elapsed))
            chances[FINISH_CHANCE] = coarse(map(finish_chance, free, switched_on))
            like = visits.like(start)
        stretches.append(Coming(start, start + QUARTER, chances, like))
    return stretches


def _by_length(risks: Sequence[float], start: float) -> list[float]:
    return [chance_between(risks, start, hours * HOUR) for hours in CHANCE_HOURS]
