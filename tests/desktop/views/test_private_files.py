"""Files that show a person's hours are closed to other users, unless the caller opens them."""

import pytest


@pytest.mark.parametrize(
    ("command", "name"),
    [("graph", "week.png"), ("export", "rows.csv"), ("export", "rows.json"), ("backup", "backup")],
)
def test_only_the_caller_can_read_it_unless_they_say_so(
    ownerfactor, office, tmp_path, command, name
):
    output = tmp_path / name

    def mode_after(*options):
        ownerfactor(command, "--state-dir", office, "-o", output, *options)
        return output.stat().st_mode & 0o777

    assert mode_after() == 0o600
    assert mode_after("--mode=644") == 0o644
    assert mode_after() == 0o600


@pytest.mark.parametrize("mode", ["", "rw", "888", "4755", "044"])
def test_a_mode_that_makes_no_sense_is_refused(ownerfactor, office, tmp_path, capsys, mode):
    with pytest.raises(SystemExit):
        ownerfactor("backup", "--state-dir", office, "-o", tmp_path / "b", f"--mode={mode}")
    assert "three octal digits" in capsys.readouterr().err and not (tmp_path / "b").exists()
