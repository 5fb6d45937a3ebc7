"""`ownerfactor pool`: its options, and writing its table, JSON, page and metrics."""

import argparse
import json
import sys
from base64 import b64encode
from hashlib import sha256
from pathlib import Path

from ownerfactor.base.files import write_atomically
from ownerfactor.base.options import checked
from ownerfactor.base.pages import render
from ownerfactor.base.settings import number
from ownerfactor.base.words import printable
from ownerfactor.model.job_length import DEFAULT_HOURS
from ownerfactor.pool.machines.compare import compare_pools
from ownerfactor.pool.machines.results import RESTS, TROUBLES, Comparison
from ownerfactor.pool.machines.table import table_lines


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "pools",
        nargs="*",
        metavar="POOL",
        type=checked(_pool_name),
        help="a collector, as HOST or HOST:PORT (default: this machine's pool); with several, "
        "the table compares pools",
    )
    parser.add_argument(
        "--hours",
        type=checked(number(0.001, 8760)),
        default=float(DEFAULT_HOURS),
        metavar="H",
        help="how long the job runs (default: %(default)g)",
    )
    parser.add_argument(
        "--timeout",
        type=checked(number(0.1, 3600)),
        default=10.0,
        metavar="S",
        help="how long to wait for a pool (default: %(default)g)",
    )
    parser.add_argument("--json", action="store_true", help="print JSON in place of the table")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write a page")
    parser.add_argument(
        "--prometheus",
        type=Path,
        metavar="FILE",
        help="also write the pools' health, for node_exporter's textfile collector",
    )


def run(args: argparse.Namespace) -> int:
    result = compare_pools(args.pools, args.hours, args.timeout)
    if args.json:
        print(json.dumps(result.as_json()))
    else:
        sys.stdout.write("".join(f"{line}\n" for line in table_lines(result)))
    sys.stdout.flush()
    silent = [pool for pool in result.pools if pool.error]
    for pool in silent:
        print(printable(f"ownerfactor: {pool.name}: {pool.error}"), file=sys.stderr)
    if args.html:
        write_atomically(args.html, pool_page(result).encode())
    if args.prometheus:
        from ownerfactor.pool.machines.metrics import pool_textfile

        write_atomically(args.prometheus, pool_textfile(result).encode(), mode=0o644)
    return int(len(silent) == len(result.pools))


def _pool_name(text: str) -> str:
    if not text.strip():
        raise ValueError("a collector's name")
    return text.strip()


def pool_page(result: Comparison) -> str:
    script = Path(__file__).with_name("pool.js").read_text(encoding="utf-8")
    # The page may run this one script, so that nothing in a machine's ad ever could.
    digest = b64encode(sha256(script.encode()).digest()).decode()
    return render(
        Path(__file__).with_name("pool.html"),
        result=result,
        troubles=TROUBLES,
        rests=RESTS,
        script=script,
        digest=digest,
    )
