"""Installing outside the checkout. Every sandbox is itself an install with no compiler."""

import json
import subprocess
import sys

from tests.packaging.builds import copy_source
from tests.sandbox import wait_for

INSTALL = """
    python3 -m venv --clear /srv/of
    /srv/of/bin/pip install -q --no-index --find-links /srv/wheels ownerfactor
"""
BUILD = "/opt/ownerfactor/bin/pip wheel -q --no-index -f /opt/wheels -w /srv/wheels /srv/source"


def status(box):
    return json.loads(box.run("/srv/of/bin/ownerfactor", "status", "--json"))


def test_install_upgrade_and_removal_from_wheels_alone(booted_pool, tmp_path):
    """The steps of docs/rolling-out.md, on Debian 13 with no network."""
    box = booted_pool.box
    assert box.attempt("sh", "-c", "command -v gcc cc").stdout == ""
    box.copy_in(copy_source(tmp_path / "source"), "/srv/source")
    box.shell(f"{BUILD}; rm -r /opt/ownerfactor/bin/ownerfactor*; {INSTALL}")
    booted_pool.start()
    box.run("/srv/of/bin/ownerfactor", "setup", "execute", "--interval=1")
    wait_for(lambda: booted_pool.value("OwnerFactor") is not None, "the ad")
    first = wait_for(lambda: status(box).get("OwnerSampleTime"), "a sample")

    box.write("/srv/source/collector/ownerfactor/__init__.py", '__version__ = "99.0"\n')
    box.shell(BUILD)
    sampler = box.run("systemctl", "show", "-p", "MainPID", "ownerfactor")
    box.shell(f"{INSTALL} /srv/of/bin/ownerfactor setup execute")
    assert box.run("/srv/of/bin/ownerfactor", "--version") == "ownerfactor 99.0\n"
    assert box.run("systemctl", "show", "-p", "MainPID", "ownerfactor") != sampler
    wait_for(lambda: status(box)["OwnerSampleTime"] > first, "sampling to go on")
    assert status(box)["OwnerSampleInterval"] == 1
    rows = box.run("/srv/of/bin/ownerfactor", "export", "--format=intervals")

    box.shell("/srv/of/bin/ownerfactor setup execute --remove; rm -r /srv/of")
    wait_for(lambda: booted_pool.value("OwnerFactor") is None, "the ad to go")
    assert box.attempt("pgrep", "-f", "ownerfactor").stdout == ""
    assert box.exists("/var/lib/ownerfactor/history.v1.rrd")
    assert len(rows.splitlines()) > 1


def test_it_runs_from_a_git_url_on_this_machine(tmp_path):
    source = copy_source(tmp_path / "source")
    identity = ("-c", "user.name=test", "-c", "user.email=test@localhost")
    for git in (("init", "-q"), ("add", "."), (*identity, "commit", "-qm", "test")):
        subprocess.run(["git", *git], cwd=source, check=True)
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    script = f"""
        PATH=$PWD/venv/bin:/usr/bin:/bin
        pip install -q git+file://{source}
        rm -rf source
        ownerfactor sample --state-dir state --interval 1 --count 2
        ownerfactor report --state-dir state -o report.html
        ownerfactor setup execute --print
        ownerfactor-cron --state-dir state
    """
    output = subprocess.check_output(["bash", "-ec", script], cwd=tmp_path, text=True)
    assert "STARTD_CRON_JOBLIST" in output
    assert 'OwnerFactorStatus = "learning"' in output
    assert "OwnerFactor" in (tmp_path / "report.html").read_text()
