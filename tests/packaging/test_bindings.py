"""The package's stand-in for the rrdtool bindings gives what the bindings give."""

import re
import runpy
from types import SimpleNamespace

import pytest
import rrdtool

from tests.sandbox.layers import CHECKOUT

librrd = SimpleNamespace(**runpy.run_path(str(CHECKOUT / "packaging/deb/bindings.py")))
T = 2_200_000_200  # after 2038


def filled(bindings, path):
    layout = ("DS:a:GAUGE:90:0:U", "DS:b:GAUGE:90:U:U", "RRA:AVERAGE:0.5:1:50")
    bindings.create(str(path), f"--start={T}", "--step=60", *layout)
    bindings.update(str(path), f"{T + 60}:1:-2.5", f"{T + 120}:U:3", f"{T + 180}:0.125:1e300")
    return str(path)


def test_it_has_all_that_the_code_uses():
    code = "".join(path.read_text() for path in CHECKOUT.glob("collector/**/history/*.py"))
    used = set(re.findall(r'(?:\brrdtool\.|\bcall\(\s*")(\w+)', code))
    assert "fetch" in used and used <= set(vars(librrd))


def test_files_rows_and_pictures_are_the_same(tmp_path):
    theirs, ours = filled(rrdtool, tmp_path / "theirs é"), filled(librrd, tmp_path / "ours é")
    assert librrd.info(ours) == rrdtool.info(ours)
    for end in (T + 59, T + 600):
        window = (f"--start={T}", f"--end={end}")
        assert librrd.fetch(ours, "AVERAGE", *window) == rrdtool.fetch(theirs, "AVERAGE", *window)
    graph = ("-", *window, f"DEF:a={ours}:a:AVERAGE", "LINE:a#000000:é")
    assert librrd.graphv(*graph) == rrdtool.graphv(*graph)


@pytest.mark.parametrize("content", [None, b"", b"RRD\0" + bytes(500)])
def test_a_failure_raises_with_the_same_message(tmp_path, content):
    path = tmp_path / "broken.rrd"
    if content is not None:
        path.write_bytes(content)
    for name, *arguments in (
        ("fetch", str(path), "AVERAGE"),
        ("info", str(path)),
        ("update", str(path), "N:1"),
        ("create", str(path), "DS:nonsense"),
        ("graphv", "-", f"DEF:a={path}:a:AVERAGE", "LINE:a#000000"),
    ):
        with pytest.raises(rrdtool.OperationalError) as theirs:
            getattr(rrdtool, name)(*arguments)
        with pytest.raises(librrd.OperationalError) as ours:
            getattr(librrd, name)(*arguments)
        assert str(ours.value) == str(theirs.value)
