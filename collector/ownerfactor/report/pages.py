"""Self-contained HTML pages. They hold no script and fetch nothing."""

from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ownerfactor import words
from ownerfactor.attributes.catalog import ATTRIBUTES
from ownerfactor.condor.classad import literal
from ownerfactor.report import palette, week
from ownerfactor.report.machine import Machine
from ownerfactor.report.verdict import verdict


def machine_page(name: str, machine: Machine) -> str:
    return _render(
        "machine.html",
        name=name,
        **machine._asdict(),
        verdict=verdict(machine.past.week) if machine.past else None,
        attributes=ATTRIBUTES,
        literal=literal,
        calendar=week,
    )


def replay_page(result: dict[str, Any]) -> str:
    """`result` is what `replay --json` prints."""
    zone = ZoneInfo(result["timezone"])
    start, end = (datetime.fromtimestamp(result[edge], zone).date() for edge in ("start", "end"))
    return _render("replay.html", result=result, start=start, end=end)


def pool_page(result: dict[str, Any]) -> str:
    """`result` is what `pool --json` prints."""
    return _render("pool.html", result=result)


def _render(template: str, **values: object) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(palette=palette, words=words)
    return environment.get_template(template).render(values)
