"""The read-only layers under a sandbox: the root, extra packages, and this checkout."""

import fcntl
import hashlib
import io
import shutil
import subprocess
import tarfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
SOURCES = ("pyproject.toml", "README.md", "collector/ownerfactor", "cron", "rrd_schemas")
INSTALL = """
    mkdir /tmp/source && tar -x -C /tmp/source
    /opt/ownerfactor/bin/pip install -q --no-index --no-build-isolation /tmp/source >&2
    cd / && tar -c opt/ownerfactor/bin/ownerfactor* opt/ownerfactor/lib/*/*/ownerfactor*
"""
KEEP_SECONDS = 6 * 3600


@cache
def debian_layer(*packages):
    """The root, or with `packages` a layer that adds them to it."""
    script = CHECKOUT / "scripts/make-test-root"
    return Path(subprocess.check_output([script, *packages], text=True).strip())


@cache
def checkout_layer(bare_sandbox):
    """This checkout, installed with no network and no compiler in `bare_sandbox()`."""
    root, source = debian_layer(), _source_archive()
    layer = root.with_name(f"checkout-{hashlib.sha256(bytes(root) + source).hexdigest()[:12]}")
    with layer.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not layer.exists():
            with bare_sandbox() as box:
                command = box.command("sh", "-ec", INSTALL)
                installed = subprocess.check_output(command, input=source)
            unfinished = layer.with_suffix(".new")
            unfinished.mkdir(exist_ok=True)
            subprocess.run(["tar", "-x", "-C", unfinished], input=installed, umask=0o22, check=True)
            unfinished.rename(layer)
    _remove_unused(root.parent)
    return layer


def _source_archive():
    """The same bytes for the same sources."""
    paths = (path for name in SOURCES for path in (CHECKOUT / name, *(CHECKOUT / name).rglob("*")))
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for path in sorted(paths):
            if path.is_file() and "__pycache__" not in path.parts:
                content = path.read_bytes()
                entry = tarfile.TarInfo(str(path.relative_to(CHECKOUT)))
                entry.size, entry.mtime = len(content), 10**9
                tar.addfile(entry, io.BytesIO(content))
    return archive.getvalue()


def _remove_unused(cache_dir):
    for lock in cache_dir.glob("checkout-*.lock"):
        with suppress(FileNotFoundError):  # Another test run is tidying too.
            if lock.stat().st_mtime < time.time() - KEEP_SECONDS:
                lock.unlink()
                shutil.rmtree(lock.with_suffix(""))
