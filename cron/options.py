"""The options of `ownerfactor-cron`."""

import argparse

from ownerfactor.attributes.assess import CRON_PERIOD
from ownerfactor.cli.options import add_state_dir


def period(text: str) -> int | None:
    return None if text == "auto" else int(text)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ownerfactor-cron", description="read the history and print the machine ad"
    )
    add_state_dir(parser)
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
        type=period,
        default=CRON_PERIOD,
        metavar="S",
        help="how often the startd runs this; a forecast lasts 3 periods and an update interval "
        "(default: %(default)s); with `auto`, as in the drop-in, the ad says when the next run "
        "is due",
    )
    return parser
