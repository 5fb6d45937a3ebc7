"""Self-contained HTML pages. They fetch nothing, and can be read with scripts off."""

from base64 import b64encode
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from zoneinfo import ZoneInfo

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ownerfactor import words
from ownerfactor.attributes.catalog import ATTRIBUTES
from ownerfactor.condor.classad import literal
from ownerfactor.pool.results import RESTS, TROUBLES, Comparison
from ownerfactor.replay.results import Replay
from ownerfactor.replay.workload import LOADS
from ownerfactor.report import palette, week
from ownerfactor.report.advice import FEWEST_BY_DAY, LOAD, advice, saved
from ownerfactor.report.machine import Machine
from ownerfactor.report.verdict import verdict

_FOLDER = Path(__file__).parent


def machine_page(name: str, machine: Machine) -> str:
    past = machine.past
    # The findings have no forecast where it would mislead, as when the sampler is blind.
    outlook = past.outlook if past and "OwnerFreeChance4h" in machine.found else None
    chance = outlook.chances[week.JOB_HOURS] if outlook else None
    return render(
        "machine.html",
        name=name,
        **machine._asdict(),
        outlook=outlook,
        chance=chance,
        verdict=past and verdict(past.week, machine.learning_seconds, machine.at, chance),
        attributes=ATTRIBUTES,
        literal=literal,
        calendar=week,
    )


def replay_page(result: Replay) -> str:
    zone = ZoneInfo(result.timezone)
    start, end = (datetime.fromtimestamp(edge, zone).date() for edge in (result.start, result.end))
    return render(
        "replay.html",
        result=result,
        start=start,
        end=end,
        advice=advice(result),
        usual_load=LOAD,
        saved=saved,
        loads=LOADS,
        fewest_decisions=FEWEST_BY_DAY,
    )


def pool_page(result: Comparison) -> str:
    script = (_FOLDER / "pool.js").read_text(encoding="utf-8")
    # The page may run this one script, so that nothing in a machine's ad ever could.
    digest = b64encode(sha256(script.encode()).digest()).decode()
    return render(
        "pool.html", result=result, troubles=TROUBLES, rests=RESTS, script=script, digest=digest
    )


def render(template: str, **values: object) -> str:
    environment = Environment(
        loader=FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(palette=palette, words=words)
    return environment.get_template(template).render(values)
