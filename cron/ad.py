"""From the cron's command line to the text of its ad."""

from pathlib import Path

from ownerfactor import settings
from ownerfactor.attributes.assess import assess
from ownerfactor.attributes.long_term import NEUTRAL
from ownerfactor.condor.classad import Value, render
from ownerfactor.errors import OwnerFactorError


def ad_for(arguments: list[str]) -> str:
    match arguments:
        # The drop-in's own command line. Loading argparse for it would add a twelfth to the run.
        case ["--state-dir", folder, "--update-interval", seconds, "--period", period] if (
            period.isdecimal()
        ):
            return render(_values(folder, seconds, int(period)))
    from .options import build_parser

    return render(_values(**vars(build_parser().parse_args(arguments))))


def _values(
    state_dir: str | None, update_interval: str | None, period: int, at: int | None = None
) -> dict[str, Value]:
    flags = {settings.STATE_DIR.knob: state_dir, "UPDATE_INTERVAL": update_interval}
    knobs = {knob: text for knob, text in flags.items() if text}
    if len(knobs) < len(flags):  # the drop-in gives both, which saves running a program
        from ownerfactor.condor.knobs import read_knobs

        try:
            knobs = read_knobs() | knobs
        except OwnerFactorError as error:
            if not state_dir:
                health = {"OwnerFactorStatus": "error", "OwnerFactorReason": str(error)}
                return {"OwnerFactor": NEUTRAL, **health}
    folder = Path(settings.STATE_DIR.read(knobs))
    return assess(folder, at, settings.update_interval(knobs), period)
