"""`doctor` names HTCONDOR-3174. No such release can run here, so a script gives its version."""

from pathlib import Path

import pytest

from ownerfactor.admin.checks import Host
from ownerfactor.desktop.setup.checks_config import version


@pytest.mark.parametrize(
    ("release", "daemon", "is_named"),
    [
        ("24.7.3", "SCHEDD", False),
        ("24.8.0", "SCHEDD", True),
        ("24.9.2", "STARTD", True),
        ("24.9.2", "NEGOTIATOR", False),
        ("24.10.1", "SCHEDD", True),
        ("24.10.2", "SCHEDD", False),
        ("24.0.10", "STARTD", False),
    ],
)
def test_it_is_named_on_the_hosts_and_releases_that_have_it(fake_tool, release, daemon, is_named):
    fake_tool("condor_version", f"echo '$CondorVersion: {release} 2025-06-01 $'")
    knobs = {"DAEMON_LIST": f"MASTER {daemon}", "STARTD": "/usr/sbin/condor_startd"}
    found = version(Host(knobs, {}, Path("/nowhere")))
    assert ("HTCONDOR-3174" in found.detail) == is_named
    assert found.verdict == ("warn" if is_named else "ok")
    assert (found.fix or "").startswith("upgrade to 24.10.2") == is_named
