"""The Debian package does not bring HTCondor's Python modules."""

import sys

from ownerfactor.cli import main


def test_a_command_that_needs_them_says_what_to_install(tmp_path, monkeypatch, capsys):
    history = tmp_path / "history.json"
    history.write_text('[\n{\n"ClusterId": 1,\n"ProcId": 0,\n"JobStatus": 4\n}\n]\n')
    monkeypatch.setitem(sys.modules, "classad2", None)
    assert main(["outcomes", str(history)]) == 1
    (complaint,) = capsys.readouterr().err.splitlines()
    assert "install the package condor" in complaint
