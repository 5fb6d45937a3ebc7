"""`pool --prometheus`, on synthetic slots."""

import stat

from ownerfactor.cli import main
from ownerfactor.pool.machines.ads import SlotAd
from ownerfactor.pool.machines.compare import rank_machines, summarise
from ownerfactor.pool.machines.metrics import pool_textfile
from ownerfactor.pool.machines.results import Comparison, Pool

NOW = 1_800_000_000
BARE = SlotAd(*[None] * len(SlotAd._fields))._replace(cpus=4, idle_cpus=4, heard=NOW)
SOUND = BARE._replace(status="ok", version="2.0", owner_factor=0.9, chance=0.8, owner_present=0)


def samples(text):
    lines = [line.rpartition(" ") for line in text.splitlines() if not line.startswith("#")]
    return {name.removeprefix("ownerfactor_pool_"): float(value) for name, _, value in lines}


def metrics(*ads):
    machines = rank_machines([ad._replace(machine=f"desk{n}") for n, ad in enumerate(ads)], NOW)
    return pool_textfile(Comparison(NOW, 4, [Pool("cm", None, summarise(machines), machines)]))


def test_machines_are_counted_by_their_health():
    text = metrics(
        BARE,
        SOUND,
        SOUND._replace(status="learning", private=1),
        SOUND._replace(status="stale", version=None),
        SOUND._replace(status="stale", hibernating=1),
    )
    assert samples(text) == {
        'up{pool="cm"}': 1,
        'timestamp_seconds{pool="cm"}': NOW,
        'machines{pool="cm"}': 5,
        'learning_machines{pool="cm"}': 1,
        'troubled_machines{cause="late",pool="cm"}': 0,
        'troubled_machines{cause="stopped",pool="cm"}': 1,
        'troubled_machines{cause="blind",pool="cm"}': 0,
        'troubled_machines{cause="error",pool="cm"}': 0,
        'troubled_machines{cause="not_installed",pool="cm"}': 1,
        'version_machines{pool="cm",version="2.0"}': 3,
        'version_machines{pool="cm",version="unknown"}': 1,
    }
    assert "desk" not in text


def test_nothing_changes_when_an_owner_sits_down():
    here = {"owner_present": 1, "chance": 0, "idle_cpus": 0, "owner_load": 2.0, "load": 2.0}
    assert metrics(SOUND._replace(**here, owner_factor=0.3, kept_free=1)) == metrics(SOUND)


def test_odd_versions_can_neither_break_the_file_nor_swell_it():
    text = metrics(*(SOUND._replace(version=f'{n}"\n\udcff' + "x" * 999) for n in range(50)))
    versions = {name: n for name, n in samples(text).items() if name.startswith("version")}
    assert (len(versions), sum(versions.values())) == (21, 50)
    assert r'version="0\"\\n\\udcffxxx' in text
    assert max(map(len, text.encode().splitlines())) < 130


def test_a_silent_collector_is_written_as_down_and_not_as_empty(fake_tool, tmp_path):
    fake_tool("condor_status", "exit 1")
    path = tmp_path / "pool.prom"
    assert main(["pool", "cm", "--prometheus", str(path)]) == 1
    found = samples(path.read_text())
    assert list(found) == ['up{pool="cm"}', 'timestamp_seconds{pool="cm"}']
    assert found['up{pool="cm"}'] == 0
    assert path.stat().st_mode & stat.S_IROTH
