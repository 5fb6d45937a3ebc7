import time

import pytest

from ownerfactor.cli import main
from ownerfactor.desktop.history.store import merge_history
from tests.synthetic import office_desktop


@pytest.fixture(autouse=True)
def local_zone():
    """UTC, until a test calls this with another zone."""
    with pytest.MonkeyPatch.context() as patch:

        def set_zone(name):
            patch.setenv("TZ", name)
            time.tzset()

        set_zone("UTC")
        yield set_zone
    time.tzset()


@pytest.fixture(scope="session")
def office(tmp_path_factory):
    """A state directory with 30 synthetic weeks, up to now."""
    state_dir = tmp_path_factory.mktemp("office")
    merge_history(state_dir, office_desktop(30, int(time.time())))
    return state_dir


@pytest.fixture
def ownerfactor(capsys):
    """Run a command, check its exit status, and return what it printed."""

    def run(*arguments, status=0):
        assert main(list(map(str, arguments))) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return run
