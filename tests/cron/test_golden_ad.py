"""The whole ad of one synthetic desktop. To refresh: REFRESH_GOLDEN=1 pytest, and read the diff."""

import os
import subprocess
from pathlib import Path

from ownerfactor.base.levels import HOUR
from ownerfactor.desktop.history.store import merge_history
from tests.fake_machine import NOON
from tests.synthetic import office_desktop

GOLDEN = Path(__file__).with_name("golden.ad")
EVENING = NOON + 9 * HOUR


def test_the_ad_changes_only_on_purpose(tmp_path):
    merge_history(tmp_path, office_desktop(6, EVENING))
    options = [f"--state-dir={tmp_path}", f"--at={EVENING}", "--update-interval=300"]
    in_utc = os.environ | {"TZ": "UTC"}
    ad = subprocess.check_output(["ownerfactor-cron", *options], text=True, env=in_utc)
    if os.environ.get("REFRESH_GOLDEN"):
        GOLDEN.write_text(ad)
    assert ad == GOLDEN.read_text()
