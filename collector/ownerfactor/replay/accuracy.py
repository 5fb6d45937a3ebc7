"""How well the chances came true, and the file that lets anyone check."""

import csv
from collections.abc import Mapping, Sequence
from typing import TextIO

from ownerfactor.forecast.coarse import CHANCE_HOURS
from ownerfactor.forecast.scores import Score
from ownerfactor.intervals.cells import to_cell
from ownerfactor.levels import HOUR
from ownerfactor.replay.offers import Offers
from ownerfactor.replay.results import Accuracy


def accuracy(
    offers: Offers, decisions: Mapping[int, Sequence[int]], hours: int
) -> dict[str, Accuracy]:
    results = {}
    for name, chances in (("forecast", offers.chance), ("flat_rate", offers.flat_rate)):
        score, column = Score(), chances[hours]
        for rows in decisions.values():
            for row in rows:
                score.add(column[row], offers.free_for[row] >= hours * HOUR)
        results[name] = Accuracy(score.brier, score.calibration_error, score.bins)
    return results


def write_forecasts(file: TextIO, offers: Offers, names: Sequence[str]) -> None:
    cells = [to_cell(name) for name in names]
    judged = {hours: set(offers.decisions(hours)) for hours in CHANCE_HOURS}
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(("machine", "time", "hours", "chance"))
    writer.writerows(
        (cells[offers.machine[row]], time, hours, f"{offers.chance[hours][row]:.4f}")
        for row, time in enumerate(offers.time)
        for hours in CHANCE_HOURS
        if offers.known_for[row] >= hours * HOUR and time in judged[hours]
    )
