import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from ownerfactor.model.catalog import ATTRIBUTES
from tests.docs import reference

CHECKOUT = Path(__file__).parents[2]
README = CHECKOUT / "README.md"
PAGES = sorted(CHECKOUT.glob("docs/*.md"))
KNOBS = {setting.knob for setting in reference.SETTINGS}

every_page = pytest.mark.parametrize("page", [README, *PAGES], ids=lambda page: page.name)


def test_the_reference_is_true_to_the_code():
    page = reference.PAGE.read_text()
    assert page == reference.refreshed(page), "run: python -m tests.docs.reference"


def test_the_reference_has_every_field_of_status(tmp_path):
    state = f"--state-dir={tmp_path}"
    subprocess.run(["ownerfactor", "sample", state, "--interval=1", "--count=2"], check=True)
    status = json.loads(subprocess.check_output(["ownerfactor", "status", state, "--json"]))
    fields = {*status, *status["track_record"], *status["signals"]["load"]}
    assert fields <= set(re.findall(r"`(\w+)`", reference.PAGE.read_text()))


def test_the_readme_lists_every_page():
    assert {page.name for page in PAGES} <= set(re.findall(r"docs/([\w.-]+)", README.read_text()))


@every_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


@every_page
def test_knobs_and_attributes_exist(page):
    text = page.read_text()
    assert set(re.findall(r"OWNERFACTOR_[A-Z_]+", text)) <= KNOBS
    others = {"OwnerDaytime", "OwnerLength", "OwnerLentCpus", "OwnerFactorLog"}
    others |= {"OwnerMatchChance", "OwnerMinChance", "OwnerGate", "OwnerFactorUnrounded"}
    others |= {"OwnerChanceOrScore", "OwnerSparing"}
    assert set(re.findall(r"\bOwner[A-Z]\w+", text)) <= {*ATTRIBUTES, *others}


def test_every_example_is_a_command_line_that_parses():
    parsers = reference.parsers()
    text = "".join(page.read_text() for page in (README, *PAGES))
    blocks = "".join(re.findall(r"^```\w*\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    examples = re.findall(
        r"(?:^|\$ |sudo |bin/)(ownerfactor [a-z]+|ownerfactor-cron)(.*)", blocks, re.M
    )
    assert len(examples) > 20
    for command, rest in examples:
        parsers[command].parse_args(shlex.split(rest.partition(">")[0], comments=True))
