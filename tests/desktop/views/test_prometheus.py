import re
import time
from importlib.metadata import version

import pytest
from prometheus_client.parser import text_string_to_metric_families

from ownerfactor.base.levels import FREE, HOUR, OWNER, Span
from ownerfactor.condor.classad import plain
from ownerfactor.desktop.ad.assess import assess
from ownerfactor.desktop.history.store import merge_history
from ownerfactor.desktop.sampler_state import SEEN, SOURCE, SamplerState, write_sampler_state
from ownerfactor.desktop.views.prometheus import GAUGES
from tests.sandbox.layers import CHECKOUT
from tests.synthetic import office_desktop

T = 1_700_006_400  # 2023-11-15 00:00 UTC


def gauges(text):
    families = text_string_to_metric_families(text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_the_textfile_has_the_ads_numbers(ownerfactor, tmp_path, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: T)
    merge_history(tmp_path / "s", office_desktop(3, T))
    ownerfactor("export", "--state-dir", tmp_path / "s", "-o", tmp_path / "ownerfactor.prom")
    found, ad = gauges((tmp_path / "ownerfactor.prom").read_text()), plain(assess(tmp_path / "s"))
    assert found["ownerfactor_status", "ok"] == 1
    assert found["ownerfactor_score",] == ad["OwnerFactor"]
    assert found["ownerfactor_sample_timestamp_seconds",] == T
    assert found["ownerfactor_free_ratio", "7d"] == ad["OwnerFactor7d"]
    assert (tmp_path / "ownerfactor.prom").stat().st_mode & 0o777 == 0o644
    percent = 100 * found["ownerfactor_owner_state_ratio", "30d"]
    assert percent == pytest.approx(ad["OwnerStatePercent30d"])


def test_the_textfile_does_not_tell_whether_the_owner_is_there(ownerfactor, tmp_path, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: T)

    def exported(name, last_hour):
        merge_history(tmp_path / name, [Span(T - HOUR, T, last_hour)])
        merge_history(tmp_path / name, office_desktop(3, T))
        return gauges(ownerfactor("export", "--format=prometheus", "--state-dir", tmp_path / name))

    assert exported("there", OWNER) == pytest.approx(exported("away", FREE), abs=0.011)


def test_with_no_history_the_textfile_has_a_status_and_no_zeros(ownerfactor, tmp_path):
    found = gauges(ownerfactor("export", "--format=prometheus", "--state-dir", tmp_path))
    assert found["ownerfactor_status", "learning"] == 1
    assert found["ownerfactor_build_info", version("ownerfactor")] == 1
    names = {name.removeprefix("ownerfactor_") for name, *_ in found}
    assert names == {"build_info", "status", "score"}


@pytest.mark.parametrize(
    ("faults", "notes", "visible"),
    [({}, {SOURCE: SEEN}, 1), ({SOURCE: "no helper"}, {}, 0), ({}, {}, None)],
)
def test_it_says_whether_the_owner_can_be_seen(ownerfactor, tmp_path, faults, notes, visible):
    write_sampler_state(tmp_path, SamplerState(60, {}, faults, notes))
    found = gauges(ownerfactor("export", "--format=prometheus", "--state-dir", tmp_path))
    assert found.get(("ownerfactor_owner_visible",)) == visible


def test_the_manual_names_every_metric():
    manual = (CHECKOUT / "docs/monitoring.md").read_text(encoding="utf-8")
    assert [gauge.name for gauge in GAUGES if not re.search(f"`{gauge.name}[`{{]", manual)] == []
