"""What `setup` accepts, and how it says no."""

from pathlib import Path

import pytest

from ownerfactor.admin import dropins
from ownerfactor.desktop.setup import service


@pytest.mark.parametrize(
    ("option", "wanted"),
    [
        ("--interval=0", "from 1 to 300"),
        ("--min-chance=80", "from 0 to 1"),
        ("--min-chance=0,8", "decimal point"),
        ("--min-chance=nan", "from 0 to 1"),
        ("--yield-load=1_6", "a number"),
        ("--yield-load=0.4", "above OWNERFACTOR_START_LOAD"),
        ("--day-cpus=2.5", "whole number"),
        ("--day-cpus=", "a value, or off"),
        ("--day-hours=8-16", "08:00-16:30"),
        ("--day-hours=08:00-25:00", "24-hour clock"),
        ("--day-hours=8:00-08:00", "different times"),
        ("--days=mon-fri", "no ranges"),
        ("--evict-surplus", "needs OWNERFACTOR_DAY_CPUS"),
        ("--busy-file=/mnt/$(LOG)", "cannot hold"),
        ("--busy-file=/mnt/$ENV(HOME)", "cannot hold"),
        ("--busy-file=/mnt/a\nSTART = true", "cannot hold"),
        ("--busy-file=/mnt/a\\", "cannot hold"),
        ("--state-dir=/srv/it's", "quote"),
        ('--state-dir=/srv/"x', "quote"),
    ],
)
def test_a_bad_option_is_refused_with_what_is_wanted(setup, option, wanted):
    status, printed, complaint = setup("execute", "--print", option)
    assert status != 0 and printed == "" and wanted in complaint


@pytest.mark.parametrize(
    "arguments", [("manager", "--print"), ("execute", "--remove"), ("execute", "--print", "--json")]
)
def test_options_that_would_be_ignored_are_refused(setup, arguments):
    assert setup(*arguments, "--day-cpus=4")[0] == 1


@pytest.mark.parametrize("role", ["execute", "manager"])
def test_without_htcondor_setup_points_to_print(setup, role):
    status, _, complaint = setup(role)
    assert status == 1 and "HTCondor is not installed" in complaint and "--print" in complaint


@pytest.mark.parametrize("path", ['/mnt/c$/it\'s "busy" #1 50% é', "/mnt/a=b:c", "/mnt/@=end"])
def test_a_path_stays_text_and_is_remembered(setup, configured, path):
    assert configured("execute", f"--busy-file={path}")["OWNERFACTOR_BUSY_FILE"] == path
    text = setup("execute", "--print", f"--busy-file={path}")[1]
    assert dropins.options_in(text) == {"OWNERFACTOR_BUSY_FILE": path}


def test_a_relative_path_is_made_whole(configured, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert configured("execute", "--state-dir=h")["OWNERFACTOR_STATE_DIR"] == str(tmp_path / "h")


def test_the_unit_may_write_where_the_knobs_say_and_reads_the_same_configuration(monkeypatch):
    monkeypatch.setenv("CONDOR_CONFIG", "/opt/condor/config")
    knobs = {"OWNERFACTOR_STATE_DIR": "/srv/50% {x}", "OWNERFACTOR_LOG_FILE": "/var/log/of/log"}
    text = service.unit_text(Path("/opt/my tools/bin"), knobs)
    assert 'ReadWritePaths="/srv/50%% {x}" "/var/spool/ownerfactor" "/var/log/of" /tmp\n' in text
    assert 'ExecStart="/opt/my tools/bin/ownerfactor" sample\n' in text
    assert '"CONDOR_CONFIG=/opt/condor/config"' in text
