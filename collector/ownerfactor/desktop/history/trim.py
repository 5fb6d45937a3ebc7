"""`ownerfactor trim`: set aside history that a wrong clock put in the future."""

import argparse
import time

from ownerfactor.base.words import duration
from ownerfactor.desktop.history.aside import FUTURE
from ownerfactor.desktop.history.store import trim_history
from ownerfactor.desktop.options import add_state_dir, existing_state_dir


def configure(parser: argparse.ArgumentParser) -> None:
    add_state_dir(parser)


def run(args: argparse.Namespace) -> int:
    directory = existing_state_dir(args)
    if ahead := trim_history(directory, int(time.time())):
        print(f"The history ended {duration(ahead)} from now, and now ends at the present.")
        print(f"If the clock was wrong after all: ownerfactor restore {directory / FUTURE}")
    else:
        print("No history lies in the future.")
    return 0
