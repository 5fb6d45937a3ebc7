"""What the owner erased, or had not recorded, stays out whatever root imports or restores."""

import json
import shutil
import time

import pytest

from ownerfactor.base.errors import NoHistory
from ownerfactor.base.levels import DAY, HOUR, MINUTE, OWNER, Span
from ownerfactor.cli import main
from ownerfactor.desktop.history.store import merge_history
from ownerfactor.desktop.owner import choices
from ownerfactor.desktop.owner.requests import Refusal
from tests.fake_machine import NOON


@pytest.fixture(autouse=True)
def folder(machine, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: machine.wall)
    monkeypatch.setattr(choices, "CHOICES_DIR", machine.root / choices.CHOICES_DIR.relative_to("/"))
    return choices.CHOICES_DIR


@pytest.fixture
def root(machine, capsys):
    """Run a command on the machine's state directory, and return all that it printed."""

    def run(*arguments, status=0, state_dir=machine.state_dir):
        assert main([*map(str, arguments), f"--state-dir={state_dir}"]) == status
        return "".join(capsys.readouterr())

    return run


def owner_all_along(machine):
    """An interval file, from a day before the test began."""
    path = machine.root / "use.csv"
    path.write_text(f"machine,start,end,state\npc,{NOON - DAY},{int(machine.wall)},owner\n")
    return path


@pytest.mark.parametrize("options", [(), ("--replace",)])
def test_an_import_fills_in_all_but_the_pauses(machine, sampler, mine, root, options):
    mine("pause", HOUR)
    machine.record(sampler, 60)
    machine.record(sampler, 10, owner=True)
    mine("pause", DAY)
    machine.record(sampler, 120)
    mine("resume")
    machine.record(sampler, 5, owner=True)
    left_out = "Left out 3 hours, which the owner erased or chose not to record."
    assert left_out in root("import", owner_all_along(machine), "--dry-run")
    assert left_out in root("import", owner_all_along(machine), *options)
    assert machine.seconds() == (0, DAY + 15 * MINUTE, 0)


def test_neither_an_import_nor_a_backup_undoes_an_erase(machine, sampler, mine, root):
    machine.record(sampler, 30, owner=True)
    root("backup", "-o", machine.root / "backup")
    mine("erase")
    assert "Left out 30 minutes" in root("restore", machine.root / "backup")
    shutil.rmtree(machine.state_dir)
    assert "Left out 24.5 hours" in root("import", owner_all_along(machine))
    with pytest.raises(NoHistory):
        machine.seconds()


def test_files_put_back_from_before_an_erase_are_erased_again(machine, sampler, mine):
    machine.record(sampler, 30, owner=True)
    shutil.copytree(machine.state_dir, machine.root / "copy")
    mine("erase")
    shutil.copytree(machine.root / "copy", machine.state_dir, dirs_exist_ok=True)
    machine.record(sampler, 5)
    assert machine.seconds() == (5 * MINUTE, 0, 0)


def test_nothing_is_stored_during_an_opt_out_nor_about_it_later(machine, sampler, mine, root):
    machine.record(sampler, 5)
    root("backup", "-o", machine.root / "backup")
    mine("opt-out")
    machine.record(sampler, 60, owner=True)
    assert json.loads((machine.state_dir / "sampler.json").read_text())["signals"] == {}
    for command in (("import", owner_all_along(machine)), ("restore", machine.root / "backup")):
        assert "has opted out, so nothing is stored" in root(*command, status=1)
    assert machine.seconds() == (5 * MINUTE, 0, 0)
    mine("opt-in")
    assert "Left out 1 hour" in root("import", owner_all_along(machine))
    assert machine.seconds(NOON) == (5 * MINUTE, 0, 0)


def test_another_machines_file_can_still_be_looked_at(machine, sampler, mine, root):
    mine("opt-out")
    mine("erase")
    said = root("import", owner_all_along(machine), state_dir=machine.root / "scratch")
    assert "Added 24 hours" in said


def test_an_erase_reaches_every_directory_that_a_sampler_has_used(machine, mine):
    old, usual = machine.root / "old", machine.root / "var/lib/ownerfactor"
    machine.record(machine.sampler(OWNERFACTOR_STATE_DIR=old), 5, owner=True)
    merge_history(usual, [Span(NOON - DAY, NOON, OWNER)])
    mine("erase")
    assert [*old.glob("*.v1.*"), *usual.glob("*.v1.*")] == []


def test_an_erase_that_falls_short_says_so(machine, sampler, mine, folder):
    machine.record(sampler, 5)
    shutil.rmtree(folder)
    with pytest.raises(Refusal, match="is erased, but an import could put it back"):
        mine("erase")
    assert not list(machine.state_dir.glob("*.v1.*"))


def test_an_erase_under_a_clock_that_ran_ahead_does_not_stop_the_recording(machine, sampler, mine):
    machine.wall += 300 * DAY
    mine("erase")
    machine.wall -= 300 * DAY
    machine.record(sampler, 5)
    assert machine.seconds() == (5 * MINUTE, 0, 0)


def test_what_the_last_release_withheld_stays_out_and_its_history_stays(
    machine, sampler, root, folder
):
    machine.record(sampler, 5)
    saved = {"opted_out": False, "paused_until": 0, "withheld_until": int(machine.wall)}
    (folder / "choices.json").write_text(json.dumps(saved))
    machine.session(5)
    assert "Left out 24.1 hours" in root("import", owner_all_along(machine))
    assert machine.seconds() == (10 * MINUTE, 0, 0)


def test_years_of_pauses_fit_one_block_and_none_is_forgotten(folder):
    chosen, starts = choices.Choices(), range(NOON, NOON + 700 * DAY, DAY)
    for start in starts:
        chosen = chosen.stopping(start, until=start + HOUR)
    choices.write_choices(folder, chosen)
    assert (folder / "choices.json").stat().st_size == 4096
    withheld = choices.read_choices(folder).withheld
    assert all(any(a <= start and start + HOUR <= b for a, b in withheld) for start in starts)
