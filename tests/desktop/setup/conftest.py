"""Running `ownerfactor setup --print` with no HTCondor, and reading it as HTCondor 25 does."""

import json
import subprocess
import sys

import pytest

from ownerfactor.cli import main

_DUMP = (
    "import htcondor2, json; print(json.dumps({k.upper(): v for k, v in htcondor2.param.items()}))"
)


@pytest.fixture
def setup(monkeypatch, capsys, tmp_path):
    """The exit status, standard output and standard error."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("os.umask", lambda _: 0o22)

    def run(*arguments):
        try:
            status = main(["setup", *arguments])
        except SystemExit as exit:
            status = exit.code
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def configured(setup, tmp_path):
    """Every knob, expanded, for a site's own lines followed by the drop-in."""

    def read(*arguments, site=""):
        status, text, complaint = setup(*arguments, "--print")
        assert status == 0, complaint
        (config := tmp_path / "condor_config").write_text(f"NO_DNS = true\n{site}\n{text}")
        dump = subprocess.check_output([sys.executable, "-c", _DUMP], env={"CONDOR_CONFIG": config})
        return json.loads(dump)

    return read
