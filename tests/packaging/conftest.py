import os
import subprocess
from functools import cache

import pytest

from tests.packaging.builds import COMPILER, FETCHED, TOOLS, build_packages, copy_source
from tests.sandbox import Sandbox
from tests.sandbox.layers import CHECKOUT

LAST_RELEASE = "5aea2f5"  # 0.2.0


@pytest.fixture(scope="session")
def dist_for(tmp_path_factory):
    """This checkout's packages for a Debian release."""

    @cache
    def build(release):
        source = copy_source(tmp_path_factory.mktemp(release) / "source")
        with Sandbox(bare=release, packages=COMPILER) as builder:
            return build_packages(source, builder.command())

    return build


@pytest.fixture
def dist(as_root, dist_for):
    return dist_for("trixie")


@pytest.fixture(scope="session")
def last_release(tmp_path_factory):
    archive = subprocess.run(["git", "archive", LAST_RELEASE], cwd=CHECKOUT, capture_output=True)
    if archive.returncode and not os.environ.get("CI"):
        pytest.skip(f"this clone does not reach back to {LAST_RELEASE}")
    archive.check_returncode()
    source = tmp_path_factory.mktemp("last-release")
    subprocess.run(["tar", "-x", "-C", source], input=archive.stdout, check=True)
    # The time is part of the package's version, and this one must be the older.
    return build_packages(source, SOURCE_DATE_EPOCH=str(10**9))


@pytest.fixture
def tools_box(as_root):
    """Debian 13 with HTCondor and an admin's tools, but no ownerfactor."""
    with Sandbox(packages=TOOLS, fetched=FETCHED, installed=False) as box:
        yield box
