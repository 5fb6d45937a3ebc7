import json

import pytest

from ownerfactor.cli import main


@pytest.fixture
def printed(capsys):
    """Run `outcomes` in UTC, check its exit status, and return its output or its error."""

    def run(*arguments, status=0):
        assert main(["outcomes", "--timezone=UTC", *map(str, arguments)]) == status
        output = capsys.readouterr()
        return output.err if status else output.out

    return run


@pytest.fixture
def outcomes(printed):
    return lambda *arguments: json.loads(printed("--json", *arguments))


@pytest.fixture
def saved(tmp_path):
    """Write records to a file."""

    def save(records, name="records"):
        (tmp_path / name).write_text("".join(records), encoding="utf-8")
        return tmp_path / name

    return save
