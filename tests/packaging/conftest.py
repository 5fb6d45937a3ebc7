import pytest

from tests.packaging.builds import DEPENDS, TOOLS, build_packages
from tests.sandbox import Sandbox


@pytest.fixture(scope="session")
def dist(tmp_path_factory):
    return build_packages(tmp_path_factory.mktemp("packages"))


@pytest.fixture(scope="session")
def later_dist(tmp_path_factory):
    return build_packages(tmp_path_factory.mktemp("packages"), version="99.0")


@pytest.fixture
def tools_box(as_root):
    """Debian 13 with HTCondor and an admin's tools, but no ownerfactor."""
    with Sandbox(packages=TOOLS, fetched=DEPENDS, installed=False) as box:
        yield box
