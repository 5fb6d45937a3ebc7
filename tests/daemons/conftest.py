"""Fixtures for tests on real daemons. Each test gets a fresh machine."""

import os

import pytest

from tests.sandbox import HTCONDORS, Network, Pool, Sandbox


@pytest.fixture(scope="session", autouse=True)
def _needs_root():
    if os.geteuid() != 0:
        reason = "real HTCondor daemons run in namespaces, which needs root: use scripts/test"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(params=HTCONDORS)
def each_htcondor(request, monkeypatch):
    """Runs the test once on each HTCondor, which all its sandboxes then have."""
    monkeypatch.setenv("TEST_HTCONDOR", request.param)
    return request.param


@pytest.fixture(autouse=True)
def _htcondor_is_chosen_first(request):
    """Otherwise a test that names `pool` before `each_htcondor` would get the same one twice."""
    if "each_htcondor" in request.fixturenames:
        request.getfixturevalue("each_htcondor")


@pytest.fixture
def box():
    """A machine with no systemd."""
    with Sandbox() as box:
        yield box


@pytest.fixture
def pool(box):
    """The pool on `box`, not yet started."""
    yield from _logged(Pool(box))


@pytest.fixture
def booted_box():
    """A machine with systemd, logind and cgroup v2."""
    with Sandbox(booted=True) as box:
        yield box


@pytest.fixture
def booted_pool(booted_box):
    """The pool on `booted_box`, not yet started."""
    yield from _logged(Pool(booted_box))


@pytest.fixture
def network():
    """A central manager and an access point under stock security, with no desktop yet."""
    with Network() as network:
        yield network


def _logged(pool):
    yield pool
    print(pool.logs())  # pytest shows this only for a test that failed.
