"""How `replay` and `outcomes` print a result: as tables for a terminal, or as JSON."""

from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table


def table(
    headings: Sequence[str],
    rows: Iterable[Sequence[str]] = (),
    labels: int = 1,
    title: str = "",
    caption: str = "",
) -> Table:
    """A table whose first `labels` columns are text, and whose others are figures."""
    made = Table(
        *(Column(heading, overflow="fold") for heading in headings[:labels]),
        *(Column(heading, justify="right", overflow="fold") for heading in headings[labels:]),
        title=title and f"\n{title}",
        title_justify="left",
        caption=caption,
        caption_justify="left",
        box=box.SIMPLE_HEAD,
        padding=(0, 1, 0, 0),
        show_edge=False,
    )
    for row in rows:
        made.add_row(*row)
    return made


def show(parts: Iterable[Table | str]) -> None:
    """Print tables and paragraphs. Nothing in them is taken for markup."""
    console = Console(markup=False, highlight=False, emoji=False)
    for part in parts:
        console.print(part)


def for_json(value: Any, places: int | None = None) -> Any:
    """The value with its named tuples as dicts, and its floats rounded to `places` if given."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {name: for_json(item, places) for name, item in value.items()}
    if isinstance(value, list):
        return [for_json(item, places) for item in value]
    return round(value, places) if places and isinstance(value, float) else value
