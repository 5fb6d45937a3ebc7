"""What the model takes as given. The values are in constants.conf."""

from pathlib import Path
from typing import NamedTuple, NewType

Positive = NewType("Positive", float)
Share = NewType("Share", float)  # between 0 and 1


class Constants(NamedTuple):
    # The model's errors run the same way for hours, so a long calm is likelier than it thinks.
    spread: Positive
    # A habit is how often the owner was here lately at one quarter of the day, or of the week.
    usual_habit: Share
    least_habit: Share
    daily_habit_gain: Share
    weekly_habit_gain: Share
    # Hours of the day.
    night_ends: Positive
    evening_starts: Positive
    # The terms of the prior log odds that the owner returns.
    return_base: float
    return_away: float
    return_weekly_habit: float
    return_daily_habit: float
    return_here_today: float
    return_off_last: float
    return_weekend: float
    return_night: float
    return_evening: float
    # While nobody has ever come, the chance of it falls by a factor of e in this many quarters.
    ownerless_quarters: Positive
    # The tables that correct that prior. See `hazard.Weights`.
    lately_variance: Positive
    lately_keep: Share
    lately_trust: Share
    part_of_day_variance: Positive
    hour_of_week_variance: Positive
    quarter_variance: Positive
    quarter_keep: Share
    quarter_trust: Share
    here_today_variance: Positive
    away_variance: Positive
    # The prior and the tables of the shutdown timetable.
    shutdown_base: float
    shutdown_daily_variance: Positive
    shutdown_daily_trust: Share
    shutdown_weekly_variance: Positive
    shutdown_weekly_trust: Share
    shutdown_away_variance: Positive
    # The log odds that a new machine has a timetable, and not only failures at random.
    timetable_belief: float
    # It is taken to have had this many such failures more, in this many more free quarters.
    failure_count: Positive
    failure_quarters: Positive


def parse(text: str) -> Constants:
    lines = (line.partition("=") for line in text.splitlines() if not line.startswith("#"))
    values = {name.strip(): float(value) for name, _, value in lines if value}
    return Constants._make(values[name] for name in Constants._fields)


def render(constants: Constants) -> str:
    heading = "# Written by scripts/fit-model. constants.py says what each is.\n"
    return heading + "".join(f"{name} = {value:g}\n" for name, value in constants._asdict().items())


FILE = Path(__file__).with_suffix(".conf")
SHIPPED = parse(FILE.read_text())
