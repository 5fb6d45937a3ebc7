"""A sampler with its socket, on a synthetic machine that the user running the tests owns."""

import getpass
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from select import select

import pytest

from ownerfactor.desktop.owner.choices import CHOICES_DIR
from ownerfactor.desktop.owner.listener import RequestListener
from ownerfactor.desktop.owner.mine import ask
from ownerfactor.desktop.owner.owners import OWNERS_FILE
from ownerfactor.desktop.owner.requests import Request
from ownerfactor.desktop.session.protocol import SOCKET_DIR
from tests.fake_machine import FakeMachine


@pytest.fixture
def machine():
    with tempfile.TemporaryDirectory() as root:  # tmp_path can be too long for a socket
        for folder in (CHOICES_DIR, SOCKET_DIR, OWNERS_FILE.parent):
            Path(f"{root}{folder}").mkdir(parents=True)
        Path(f"{root}{OWNERS_FILE}").write_text(getpass.getuser())
        yield FakeMachine(Path(root))


@pytest.fixture
def sampler(machine):
    return machine.sampler(START="MY.OwnerKeepFree =!= true", OWNERFACTOR_KEEP_FREE_LIMIT="2h")


@pytest.fixture
def listener(sampler):
    with closing(RequestListener(sampler)) as listener:
        listener.descriptors()
        yield listener


@pytest.fixture
def mine(machine, listener):
    """Send a request as `ownerfactor mine` does, and return the answer."""

    def request(verb, seconds=None):
        with ThreadPoolExecutor() as client:
            answer = client.submit(ask, Request(verb, seconds), Path(f"{machine.root}{SOCKET_DIR}"))
            assert select(listener.descriptors(), [], [], 30)[0]
            listener.answer()
            return answer.result()

    return request
