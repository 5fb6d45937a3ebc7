"""Following StartLog, and knowing when that is enough. The logs here are synthetic."""

import pytest

from ownerfactor.base.levels import DOZING, HOUR
from ownerfactor.desktop.history.reader import read_history
from ownerfactor.desktop.policies.policy import NO_JOB
from ownerfactor.desktop.sources.log_tail import LogTail
from ownerfactor.desktop.sources.startd import goes_by_input_and_load

DESKTOP = '(KeyboardIdle > 15 * 60) && ((LoadAvg - CondorLoadAvg) <= 0.3 || State != "Owner")'


def append(path, text):
    with path.open("a") as log:
        log.write(text)


def test_each_whole_line_is_read_once_through_a_rotation(tmp_path):
    append(path := tmp_path / "StartLog", "before\n")
    tail = LogTail(str(path))
    append(path, "one\ntw")
    assert (tail.new_text(), tail.new_text()) == (b"one\n", b"")
    append(path, "o\n")
    path.rename(f"{path}.old")
    append(path, "three\n")
    assert (tail.new_text(), tail.new_text()) == (b"two\nthree\n", b"")


@pytest.mark.parametrize(
    "upset",
    [
        lambda path: path.write_text(""),
        lambda path: path.unlink(),
        lambda path: append(path, "flood\n" * 200_000),
        lambda path: (path.rename(f"{path}.20261226T085629"), path.touch()),
    ],
)
def test_lines_that_may_have_been_missed_are_no_silence(tmp_path, upset):
    append(path := tmp_path / "StartLog", "before\n")
    tail = LogTail(str(path))
    upset(path)
    assert tail.new_text() is None


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        (DESKTOP, True),
        (f'({DESKTOP}) && TARGET.Project =!= "banned"', True),
        (f"({DESKTOP}) && ({NO_JOB} || (time() > MY.Anything) && f(x))", True),
        (f"(({DESKTOP}) && ({NO_JOB} || MY.Ours)) && ClockMin > 1.5e2", False),
        (f"{DESKTOP} && time() % 86400 > 60000", False),
        (f"{DESKTOP} && !MY.HostBusy", False),
    ],
)
def test_a_policy_that_we_cannot_foresee_is_told_from_the_stock_one(start, expected):
    assert goes_by_input_and_load({"IS_OWNER": "(START =?= False)", "START": start}) == expected


@pytest.mark.parametrize("announced", [True, False])
def test_only_a_sleep_that_htcondor_announced_is_dozing(machine, announced):
    (log := machine.root / "StartLog").touch()
    sampler = machine.sampler(STARTD_LOG=log, HIBERNATE_CHECK_INTERVAL=300)
    machine.record(sampler, 3)
    append(log, "ResMgr: This machine is about to enter hibernation\n" * announced)
    asleep = int(machine.wall)
    machine.sleep(HOUR)
    machine.record(sampler, 2)
    sampler.close()
    with read_history(machine.state_dir) as history:
        (row,) = history.rows(asleep + 600, asleep + 660, 60)
    assert row.off == 1
    assert (row == DOZING) == announced
