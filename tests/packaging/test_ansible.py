"""The role, run by Ansible against a machine with a running pool."""

import json
import re

import pytest

from tests.sandbox import Pool, wait_for
from tests.sandbox.layers import CHECKOUT

EVERYTHING = ("desktops", "access_points", "central_managers")
DROPINS = ("sh", "-c", "ls /etc/condor/config.d | grep -c ownerfactor")


@pytest.fixture
def play(tools_box):
    """Run the shipped playbook on the machine itself, and count the tasks that changed it."""
    tools_box.copy_in(CHECKOUT / "packaging/ansible", "/srv/ansible")

    def run(*flags, groups=EVERYTHING, **variables):
        host = {"ansible_connection": "local", "ansible_python_interpreter": "/usr/bin/python3"}
        host |= {f"ownerfactor_{name}": value for name, value in variables.items()}
        inventory = {group: {"hosts": {"box": host}} for group in groups}
        tools_box.write("/srv/inventory.json", json.dumps(inventory))
        command = ("ansible-playbook", "-i", "/srv/inventory.json", "/srv/ansible/site.yml")
        output = tools_box.run(*command, *flags)
        run.said = output
        return int(re.findall(r"changed=(\d+)", output)[-1])

    return run


def test_a_second_run_changes_nothing_and_a_dropped_option_goes(tools_box, play, dist):
    box, pool = tools_box, Pool(tools_box)
    box.copy_in(dist, "/srv/dist")
    deb = box.shell("ls /srv/dist/*.deb").strip()
    options = ["--interval=1", "--state-dir=/srv/my history"]
    gated = [*options, "--min-chance", 0.5]
    pool.start()

    assert play("--check", deb=deb, execute_options=gated) > 0
    assert not box.exists("/usr/bin/ownerfactor")

    assert play(deb=deb, execute_options=gated) > 0
    assert "No owner is named" in play.said
    assert box.exists("/usr/local/share/applications/ownerfactor-keep-free.desktop")
    assert box.run(*DROPINS) == "3\n"
    assert box.run("condor_config_val", "OWNERFACTOR_MIN_CHANCE") == "0.5\n"
    wait_for(lambda: pool.value("OwnerPresent") is not None, "the sampler's values")
    sampler = box.run("pgrep", "-f", "ownerfactor sample")
    assert play(deb=deb, execute_options=gated) == 0
    assert play("--check", deb=deb, groups=["desktops"], execute_options=options) == 1
    assert box.run("pgrep", "-f", "ownerfactor sample") == sampler
    assert box.run(*DROPINS) == "3\n"

    assert play(deb=deb, groups=["desktops"], execute_options=options) == 1
    assert box.attempt("condor_config_val", "OWNERFACTOR_MIN_CHANCE").stdout == ""
    assert box.run(*DROPINS) == "1\n"

    assert play(deb=deb, groups=["unowned_servers"]) == 1
    assert box.run("condor_config_val", "OwnerFreeChance") == "1.0\n"
    assert box.run(*DROPINS) == "1\n"


def test_it_installs_from_wheels_and_fails_on_a_bad_option(tools_box, play, dist):
    box = tools_box
    box.copy_in(dist, "/srv/wheels")
    box.shell("cp /opt/wheels/* /srv/wheels; rm -r /opt/ownerfactor")
    manager = {"wheels": "/srv/wheels", "groups": ["central_managers"]}
    assert play(**manager) > 0
    assert box.run("/usr/local/bin/ownerfactor", "setup", "manager") == "unchanged\n"
    assert play(**manager) == 0
    with pytest.raises(AssertionError, match="--interval does not go with setup manager"):
        play(**manager, manager_options=["--interval=1"])
