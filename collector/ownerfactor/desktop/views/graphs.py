"""What each graph shows. Its numbers come from the exact totals that the ad is made of."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from ownerfactor.base import palette
from ownerfactor.base.levels import DAY, Levels
from ownerfactor.base.words import percent
from ownerfactor.desktop.history.reader import History
from ownerfactor.desktop.views.window import Window
from ownerfactor.model.catalog import WINDOW_DAYS
from ownerfactor.model.score import NEUTRAL, PRIOR_SECONDS, long_term

_TINT = "50"  # opacity


class Layer(NamedTuple):
    """One area or line of a graph. `rpn` is an rrdgraph expression over the history's columns."""

    label: str
    colour: str
    shape: Literal["area", "stacked", "line"]
    rpn: str
    figure: str = ""
    occurs: bool = True


class Graph(NamedTuple):
    subject: str
    unit: str
    top: float
    layers: list[Layer]
    notes: list[str]
    fixed_scale: bool = True
    right_unit: str = ""  # of an axis from 0 to 100
    lookback: int = 0  # seconds before the window that the expressions need

    @property
    def legend(self) -> list[Layer]:
        return [layer for layer in self.layers if layer.occurs]


def presence(history: History, window: Window) -> Graph:
    seen = history.totals(*window)

    def layer(label: str, colour: str, rpn: str, seconds: float) -> Layer:
        return Layer(label, colour, "stacked", rpn, _percent(seconds, window.seconds))

    unknown = max(0, window.seconds - seen.observed - seen.off)
    layers = [
        layer("Owner", palette.OWNER, "owner,100,*", seen.owner),
        layer("Free", palette.FREE, "free,100,*", seen.free),
        layer("Off", palette.OFF, "off,100,*", seen.off),
        layer("Unknown", palette.UNKNOWN, "1,free,-,owner,-,off,-,100,*", unknown),
    ]
    return Graph(
        "Free, owner and off time", "% of the time", 100, layers, _free_share(seen, window)
    )


def load(history: History, window: Window) -> Graph:
    seen = history.totals(*window)
    layers = [
        _backdrop("load_seen"),
        _mean_load("Owner", palette.OWNER, "owner_load", seen),
        _mean_load("HTCondor", palette.CONDOR, "condor_load", seen)._replace(shape="stacked"),
    ]
    return Graph("Load", "cores", 1, layers, _owner_load(seen, window), fixed_scale=False)


def slots(history: History, window: Window) -> Graph:
    seen = history.totals(*window)
    layers = _slot_layers(seen, top=100)
    return Graph("Slot states", "% of the startd's cores", 100, layers, _slot_time(seen, window))


def factor(history: History, window: Window) -> Graph:
    month = 30 * DAY
    free = f"free,{month},TREND,{month},*"
    observed = f"{free},owner,{month},TREND,{month},*,+"
    score = f"{free},{NEUTRAL * PRIOR_SECONDS},+,{observed},{PRIOR_SECONDS},+,/"
    layers = [
        _backdrop("free,owner,+,off,+"),
        Layer("OwnerFactor", palette.CONDOR, "line", f"{observed},0,GT,{score},UNKN,IF"),
    ]
    last = _as_advertised(history.totals(window.end - month, window.end))["OwnerFactor"]
    notes = [f"OwnerFactor = {last} at the end", "Higher is better"]
    return Graph("OwnerFactor", "free share of 30 days", 1, layers, notes, lookback=month)


def overview(history: History, window: Window) -> Graph:
    """Owner load over slot states, or as much of that as was recorded."""
    seen = history.totals(*window)
    if not seen.load_seen and not seen.slots_seen:
        graph = presence(history, window)
        return graph._replace(notes=[*graph.notes, "No load or slot state was recorded"])
    if not seen.load_seen:
        return slots(history, window)
    notes = _owner_load(seen, window) + _slot_time(seen, window)
    if not seen.slots_seen:
        no_data, owner, condor = load(history, window).layers
        layers = [
            Layer("Free", palette.FREE + _TINT, "area", "free,0.5,GT,INF,UNKN,IF"),
            Layer("Owner present", palette.OWNER + _TINT, "area", "owner,0.5,GE,INF,UNKN,IF"),
            no_data,
            owner._replace(label="Owner load"),
            condor._replace(label="HTCondor load"),
        ]
        return Graph("Load and presence", "cores", 1, layers, notes, fixed_scale=False)
    cores = round(seen.cores / seen.load_seen)
    line = _mean_load("Owner load", palette.INK, "owner_load", seen)._replace(shape="line")
    return Graph(
        "Owner load and slot states",
        "owner load, cores",
        cores,
        [*_slot_layers(seen, cores), line],
        notes,
        right_unit="slot states, % of cores",
    )


GRAPHS: dict[str, Callable[[History, Window], Graph]] = {
    graph.__name__: graph for graph in (overview, load, slots, presence, factor)
}


def _backdrop(share_seen: str) -> Layer:
    return Layer("No data", palette.UNKNOWN, "area", f"{share_seen},0.5,LT,INF,UNKN,IF")


def _mean_load(label: str, colour: str, column: str, seen: Levels) -> Layer:
    rpn = f"load_seen,0,GT,{column},load_seen,/,UNKN,IF"
    mean = f"{getattr(seen, column) / seen.load_seen:.2f}" if seen.load_seen else ""
    return Layer(label, colour, "area", rpn, mean)


def _slot_layers(seen: Levels, top: float) -> list[Layer]:
    layers = [
        Layer(
            label,
            colour,
            "stacked",
            f"{column},{top},*",
            _percent(getattr(seen, column), seen.slots_seen),
            occurs=getattr(seen, column) > 0,
        )
        for column, (label, colour) in palette.SLOTS.items()
    ]
    return [*layers, Layer("No data", palette.UNKNOWN, "stacked", f"1,slots_seen,-,{top},*")]


def _percent(part: float, whole: float) -> str:
    return percent(part / whole, places=1) if whole else ""


def _free_share(seen: Levels, window: Window) -> list[str]:
    if not seen.observed:
        return ["The machine was not observed in this range"]
    in_words = f"Free for {_percent(seen.free, seen.observed)} of observed time"
    return [_figure("OwnerFactor", in_words, seen, window)]


def _owner_load(seen: Levels, window: Window) -> list[str]:
    if not seen.load_seen:
        return ["No load was recorded"]
    return [_figure("OwnerLoad", "Mean owner load {:.2f} cores", seen, window)]


def _slot_time(seen: Levels, window: Window) -> list[str]:
    if not seen.slots_seen:
        return ["No slot state was recorded"]
    return [
        _figure("OwnerStatePercent", "In Owner state {:.1f}% of the time", seen, window),
        _figure("OwnerSuspendedPercent", "Jobs suspended {:.1f}% of the time", seen, window),
    ]


def _figure(stem: str, in_words: str, seen: Levels, window: Window) -> str:
    """A figure for the legend: as the ad's attribute if there is one for such a window."""
    values = _as_advertised(seen)
    name = f"{stem}{window.seconds / DAY:g}d"
    return f"{name} = {values[name]}" if name in values else in_words.format(values[f"{stem}30d"])


def _as_advertised(seen: Levels) -> dict[str, float]:
    return long_term(dict.fromkeys(WINDOW_DAYS, seen))
