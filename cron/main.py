"""`ownerfactor-cron`: print this machine's ad for the startd."""

import argparse
import re
import time
from contextlib import suppress
from pathlib import Path

from ownerfactor.base import settings
from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.files import read_working_file
from ownerfactor.condor.classad import Value, render
from ownerfactor.desktop.ad.assess import CRON_PERIOD, AdOptions, for_the_pool
from ownerfactor.desktop.ad.chances import save_prospects
from ownerfactor.desktop.ad.lease import LEASE, leased
from ownerfactor.desktop.sampler_state import LIVE_AD
from ownerfactor.model.score import NEUTRAL
from ownerfactor.model.stay import KEEP_SUSPENDED

# The option that stands for each knob. The drop-in gives them all, which saves running a program.
_KNOBS = {
    "state_dir": settings.STATE_DIR.knob,
    "update_interval": "UPDATE_INTERVAL",
    "private": settings.PRIVATE.knob,
    "keep_suspended": KEEP_SUSPENDED.knob,
}


def main() -> None:
    print(render(_values(build_parser().parse_args())), end="")


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ownerfactor-cron", description="read the history and print the machine ad"
    )
    parser.add_argument(
        "--at", type=int, metavar="UNIXTIME", help="the ad at that time, from nothing later"
    )
    parser.add_argument(
        "--update-interval",
        metavar="S",
        help="how often the startd updates the collector (default: UPDATE_INTERVAL)",
    )
    parser.add_argument(
        "--period",
        type=_period,
        default=CRON_PERIOD,
        metavar="S",
        help="how often the startd runs this; a forecast lasts 3 periods and an update interval "
        "(default: %(default)s); with `auto`, as in the drop-in, the ad says when the next run "
        "is due",
    )
    metavars = {"state_dir": "DIR", "private": "BOOLEAN", "keep_suspended": "LENGTH"}
    for option, metavar in metavars.items():
        flag = "--" + option.replace("_", "-")
        parser.add_argument(flag, metavar=metavar, help=f"stands for {_KNOBS[option]}")
    return parser


def _period(text: str) -> int | None:
    return None if text == "auto" else int(text)


def _values(args: argparse.Namespace) -> dict[str, Value]:
    knobs = {knob: text for name, knob in _KNOBS.items() if (text := vars(args)[name]) is not None}
    if len(knobs) < len(_KNOBS):
        # Imported here, since `subprocess` alone would add a twentieth to the startd's runs.
        from ownerfactor.condor.knobs import read_knobs

        try:
            knobs = read_knobs() | knobs
        except OwnerFactorError as error:
            if not args.state_dir:
                health = {"OwnerFactorStatus": "error", "OwnerFactorReason": str(error)}
                return {"OwnerFactor": NEUTRAL, **health}
    folder = Path(settings.STATE_DIR.read(knobs))
    options = AdOptions(
        settings.update_interval(knobs),
        args.period or CRON_PERIOD,
        private=knobs.get(settings.PRIVATE.knob, "").lower() not in ("", "false"),
        keeps_suspended=bool(knobs.get(KEEP_SUSPENDED.knob)),
    )
    news, now = _news(folder), int(time.time()) if args.at is None else args.at
    values, _, coming = for_the_pool(folder, args.at, options)
    until = now + options.forecast_lasts
    if args.period is None and news is not None:
        values, until = leased(values, now, news), until + LEASE
    if args.at is None:
        save_prospects(folder, [part._replace(end=min(part.end, until)) for part in coming])
    return values | {"OwnerCronTime": now}


def _news(state_dir: Path) -> int | None:
    with suppress(OSError, OwnerFactorError):
        if found := re.search(rb"OwnerNews = (\d{1,12})\n", read_working_file(state_dir / LIVE_AD)):
            return int(found[1])
    return None
