"""The metrics through a real node_exporter, and the alert rules through promtool."""

import re
from importlib.metadata import version
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.packaging.builds import TOOLS
from tests.sandbox import Pool, Sandbox, wait_for
from tests.sandbox.layers import CHECKOUT

RULES = (CHECKOUT / "packaging/prometheus/alerts.yml").read_text()
MANUAL = (CHECKOUT / "docs/monitoring.md").read_text()
FOLDER = "/var/lib/prometheus/node-exporter"
ADDRESS = "127.0.0.1:9100"
# It stands in for a desktop in which no helper runs.
DISPLAY = """
import os, signal, socket
os.makedirs("/tmp/.X11-unix", exist_ok=True)
display = socket.socket(socket.AF_UNIX)
display.bind("/tmp/.X11-unix/X0")
display.listen()
signal.pause()
"""


@pytest.fixture
def box(as_root):
    with Sandbox(packages=TOOLS) as box:
        yield box


def test_each_rule_fires_when_it_should_and_only_then(box):
    cases = Path(__file__).with_name("alerts-test.yml").read_text()
    for alert in re.findall(r"alert: (\w+)", RULES):
        assert alert in cases
    box.write("/srv/alerts.yml", RULES)
    box.write("/srv/cases.yml", cases)
    box.run("promtool", "check", "rules", "--lint-fatal", "/srv/alerts.yml")
    box.run("promtool", "test", "rules", "/srv/cases.yml")


def test_node_exporter_serves_what_the_manuals_cron_lines_write(box):
    pool = Pool(box)
    pool.start()
    box.spawn("python3", "-c", DISPLAY, user="alice")
    box.run("ownerfactor", "setup", "execute", "--interval=1")
    wait_for(lambda: pool.value("OwnerVisible") is False, "the sampler to miss a helper")
    for command in re.findall(r"^\*/5 \* \* \* \* root (.*)", MANUAL, re.MULTILINE):
        box.shell(command)
    box.spawn(
        "prometheus-node-exporter",
        f"--web.listen-address={ADDRESS}",
        *("--collector.disable-defaults", "--collector.textfile"),
        user="prometheus",
    )
    scrape = ("curl", "--silent", "--fail", f"http://{ADDRESS}/metrics")
    text = wait_for(lambda: box.attempt(*scrape).stdout, "node_exporter")
    samples = [s for family in text_string_to_metric_families(text) for s in family.samples]
    found = {(s.name, *s.labels.values()): s.value for s in samples}

    assert found["node_textfile_scrape_error",] == 0
    assert found["ownerfactor_build_info", version("ownerfactor")] == 1
    assert found["ownerfactor_owner_visible",] == 0
    assert [s.value for s in samples if s.name == "ownerfactor_pool_machines"] == [1]
    used = re.findall(r"\b(?:ownerfactor|node)_\w+", re.sub("#.*", "", RULES))
    assert set(used) <= {s.name for s in samples}
    ours = {s.name for s in samples if s.name.startswith("ownerfactor_")}
    assert [name for name in ours if name.removeprefix("ownerfactor_") not in MANUAL] == []
    box.shell(f"cat {FOLDER}/ownerfactor*.prom | promtool check metrics")
