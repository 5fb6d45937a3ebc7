"""The helper's answers, on a stand-in for a locked desktop."""

import socket
from types import SimpleNamespace

import pytest

from ownerfactor.desktop.session import main
from ownerfactor.desktop.session.dbus import Buses
from ownerfactor.desktop.session.display import Idleness
from ownerfactor.desktop.session.protocol import NOT_THERE


@pytest.mark.parametrize(
    ("question", "idle", "answer"),
    [(b"?300", 299, NOT_THERE), (b"?300", 300, 300), (b"?", 9000, NOT_THERE)],
)
def test_a_lock_is_looked_for_only_while_it_matters(monkeypatch, tmp_path, question, idle, answer):
    sampler, helper = socket.socketpair(type=socket.SOCK_SEQPACKET)
    monkeypatch.setattr(main, "_connect", lambda: helper)
    monkeypatch.setattr(main, "SOCKET_DIR", tmp_path)
    monkeypatch.setattr(Buses, "gnome_idleness", lambda _: None)
    monkeypatch.setattr(Buses, "is_shut_away", lambda *_: True)

    def last_look():
        tmp_path.rmdir()
        return Idleness(idle, idle)

    silent, server = socket.socketpair()
    with sampler, silent, server:
        sampler.send(question)
        sampler.shutdown(socket.SHUT_WR)
        main._serve(":0", SimpleNamespace(fileno=silent.fileno, idleness=last_look))
        assert int(sampler.recv(16)) == answer
