"""A graph as rrdgraph's arguments: to draw it now, or to print them for a site's own pages."""

import shlex
from pathlib import Path
from typing import NamedTuple

from ownerfactor.base import palette, words
from ownerfactor.base.levels import DAY, HOUR, MINUTE, QUARTER, WEEK, Levels
from ownerfactor.desktop.history import librrd
from ownerfactor.desktop.history.draw import Extract, draw, extract
from ownerfactor.desktop.history.reader import History
from ownerfactor.desktop.views.graphs import Graph, Layer
from ownerfactor.desktop.views.window import Window

FORMATS = ("PNG", "SVG", "PDF")

_STEPS = (1, 5, MINUTE, 5 * MINUTE, QUARTER, 2 * QUARTER, HOUR, 2 * HOUR, 6 * HOUR, DAY)
_LEGEND_COLUMNS = 5
_STYLE = [
    "--border=0",
    "--disable-rrdtool-tag",
    "--color=BACK#FFFFFF",
    "--color=CANVAS#FFFFFF",
    f"--color=FONT{palette.INK}",
    f"--color=AXIS{palette.OFF}",
    "--color=ARROW#00000000",
    "--color=GRID#00000000",
    f"--color=MGRID{palette.INK}30",
    "--color=FRAME#00000040",
    "--grid-dash=1:0",
    "--font=DEFAULT:9:DejaVu Sans",
    "--font=TITLE:11:DejaVu Sans Bold",
    "--font=LEGEND:9:DejaVu Sans Mono",
    "--lower-limit=0",
    "--units-exponent=0",
    "--units-length=4",
    "--left-axis-format=%lg",
]


class Look(NamedTuple):
    """A picture's form and size. With no title it has no legend either: its page gives both."""

    title: str | None
    format: str = "PNG"
    width: int = 860
    height: int = 240
    zoom: float = 1


class Picture(NamedTuple):
    graph: Graph
    window: Window
    look: Look

    def read(self, history: History) -> Extract:
        start, end = self.window
        return extract(history, start - self.graph.lookback - self._step, end, self._step)

    def draw(self, data: Extract) -> bytes:
        start, end = self.window
        period = f"{words.moment(start)} to {words.moment(end)}, {words.zone(start, end)}"
        if self.window.seconds < 10 * MINUTE:
            period = f"{words.duration(end - start)} to {words.moment(end)}, {words.zone(end)}"
        notes = ["   ".join(self.graph.notes), period]
        edges = librrd.time(start), librrd.time(end)
        return draw(data, lambda path: self._arguments(path, *edges, notes))

    def command(self, archive: Path, output: Path) -> str:
        """A line that draws the latest data whenever it is run, and so carries no figures."""
        layers = [layer._replace(figure="", occurs=True) for layer in self.graph.layers]
        seconds = max(self.window.seconds, HOUR)
        live = Picture(self.graph._replace(layers=layers), Window(0, seconds), self.look)
        arguments = live._arguments(archive, f"end-{seconds}s", "now", notes=[])
        arguments += [
            "CDEF:all=layer0,UN",
            "VDEF:last=all,LAST",
            "GPRINT:last:Times in %Z\\l:strftime",
        ]
        return shlex.join(["rrdtool", "graph", str(output.absolute()), *arguments])

    @property
    def _step(self) -> int:
        """Seconds a row: about a pixel. A 30-day trend is slow in fine rows, and no better."""
        finest = max(self.window.seconds / self.look.width, QUARTER if self.graph.lookback else 0)
        return next((step for step in _STEPS if step >= finest), DAY)

    def _arguments(self, rrd: Path, start: str, end: str, notes: list[str]) -> list[str]:
        graph, look = self.graph, self.look
        arguments = [
            f"--start={start}",
            f"--end={end}",
            f"--imgformat={look.format}",
            f"--width={look.width}",
            f"--height={look.height}",
            f"--zoom={look.zoom}",
            *_STYLE,
            f"--x-grid={_time_axis(self.window.seconds, look.width)}",
            f"--vertical-label={graph.unit}",
            f"--upper-limit={graph.top}",
        ]
        if graph.fixed_scale:
            arguments += ["--rigid", f"--y-grid={graph.top / 4:g}:1"]
        if look.title is None:
            arguments += ["--no-legend"]
        else:
            arguments += [
                f"--title={_unbroken(look.title)}: {graph.subject}",
                # The right axis also leaves room for a time label at the edge.
                f"--right-axis={100 / graph.top if graph.right_unit else 1!r}:0",
                f"--right-axis-label={graph.right_unit or ' '}",
                "--right-axis-format=%lg",
            ]
        return [
            *arguments,
            *self._definitions(rrd),
            *_layers(graph.legend),
            "COMMENT: \\s",
            *(f"COMMENT:{_escaped(note)}\\l" for note in notes),
        ]

    def _definitions(self, rrd: Path) -> list[str]:
        used = {word for layer in self.graph.layers for word in layer.rpn.split(",")}
        options = f":step={self._step}"
        if self.graph.lookback:
            options += f":start=end-{self.window.seconds + self.graph.lookback + self._step}s"
        definitions = []
        for column in filter(used.__contains__, Levels._fields):
            definitions += [
                f"DEF:stored_{column}={_escaped(str(rrd))}:{column}:AVERAGE{options}",
                f"CDEF:{column}=stored_{column},0,ADDNAN",  # outside the file, nothing was seen
            ]
        return definitions


def _layers(layers: list[Layer]) -> list[str]:
    arguments = []
    for index, layer in enumerate(layers):
        legend = f"{layer.label} {layer.figure}".ljust(20)
        if (index + 1) % _LEGEND_COLUMNS == 0 or index + 1 == len(layers):
            legend += "\\l"
        shape = "LINE1.5" if layer.shape == "line" else "AREA"
        stack = ":STACK" if layer.shape == "stacked" and index else ""
        arguments += [
            f"CDEF:layer{index}={layer.rpn}",
            f"{shape}:layer{index}{layer.colour}:{legend}{stack}",
        ]
    return arguments


def _time_axis(seconds: int, width: int) -> str:
    """The finest labels that do not touch. rrdgraph's own are unclear for weeks and seconds."""
    narrow = width < 500
    choices = [
        # The unit, its seconds, how many of it may lie between labels, the label, its pixels.
        ("SECOND", 1, (1, 2, 5, 10, 30), "%H:%M:%S", 80),
        ("MINUTE", MINUTE, (1, 2, 5, 10, 15, 30), "%H:%M", 55),
        ("HOUR", HOUR, (1, 2, 3, 4, 6), *(("%H:%M", 55) if seconds <= DAY else ("%a %H:%M", 85))),
        ("DAY", DAY, (1,), "%a" if narrow else "%a %d", 50),
        ("WEEK", WEEK, (1, 2), "%d %b", 55),
        ("MONTH", 30 * DAY, (1, 2, 3, 6), *(("%b", 50) if narrow else ("%b %Y", 75))),
    ]
    grids = (
        f"{unit}:{count}:" * 3 + f"{DAY if unit == 'DAY' else 0}:{label}"
        for unit, length, counts, label, pixels in choices
        for count in counts
        if count * length * width >= seconds * pixels
    )
    return next(grids)


def _unbroken(title: str) -> str:
    """rrdgraph starts a new line at these, and has no escape. The character put in is invisible."""
    return words.one_line(title).replace("\\", "\\\u200b").replace("<br>", "<\u200bbr>")


def _escaped(text: str) -> str:
    return text.replace(":", "\\:")
