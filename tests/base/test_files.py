import os

import pytest

from ownerfactor.base.files import read_json


def seconds(saved):
    return int(saved.get("times")[0])


def test_a_sound_file_is_built(tmp_path):
    (tmp_path / "f").write_text('{"times": [7]}\n\n\n')
    assert read_json(tmp_path / "f", seconds, if_damaged=-1) == 7


@pytest.mark.parametrize(
    "content",
    [b"", b"\xff\0", b"[]", b"{}", b'{"times": []}', b'{"times": [1e999]}', b"[" * 100_000],
    ids=lambda content: repr(content[:20]),
)
def test_every_kind_of_damage_reads_alike(tmp_path, content):
    (tmp_path / "f").write_bytes(content)
    assert read_json(tmp_path / "f", seconds, if_damaged=-1) == -1
    assert read_json(tmp_path / "f", seconds) is None


def test_a_missing_file_or_a_pipe_is_not_damage(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name in ("missing", "pipe", "pipe/below"):
        assert read_json(tmp_path / name, seconds, if_damaged=-1) is None
