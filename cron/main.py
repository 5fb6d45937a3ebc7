"""`ownerfactor-cron`: print this machine's ad for the startd."""

import re
import time
from contextlib import suppress
from pathlib import Path

from ownerfactor import settings
from ownerfactor.attributes.assess import CRON_PERIOD, assess
from ownerfactor.attributes.lease import leased
from ownerfactor.attributes.long_term import NEUTRAL
from ownerfactor.condor.classad import Value, render
from ownerfactor.condor.knobs import read_knobs
from ownerfactor.errors import OwnerFactorError
from ownerfactor.files import read_working_file
from ownerfactor.history.sampler_state import LIVE_AD

from .options import build_parser


def main() -> None:
    print(render(_values(**vars(build_parser().parse_args()))), end="")


def _values(
    state_dir: str | None, update_interval: str | None, period: int | None, at: int | None
) -> dict[str, Value]:
    flags = {settings.STATE_DIR.knob: state_dir, "UPDATE_INTERVAL": update_interval}
    knobs = {knob: text for knob, text in flags.items() if text}
    if len(knobs) < len(flags):  # the drop-in gives both, which saves running a program
        try:
            knobs = read_knobs() | knobs
        except OwnerFactorError as error:
            if not state_dir:
                health = {"OwnerFactorStatus": "error", "OwnerFactorReason": str(error)}
                return {"OwnerFactor": NEUTRAL, **health}
    folder = Path(settings.STATE_DIR.read(knobs))
    news, now = _news(folder), int(time.time()) if at is None else at
    values = assess(folder, at, settings.update_interval(knobs), period or CRON_PERIOD)
    if period is None and news is not None:
        values = leased(values, now, news)
    return values | {"OwnerCronTime": now}


def _news(state_dir: Path) -> int | None:
    with suppress(OSError, OwnerFactorError):
        if found := re.search(rb"OwnerNews = (\d{1,12})\n", read_working_file(state_dir / LIVE_AD)):
            return int(found[1])
    return None
