"""How `ownerfactor mine` and the sampler talk.

The request is one short line: a verb, and for some a number of seconds. The answer is JSON.
"""

import json
import re
from typing import NamedTuple

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.settings import Setting, length

SOCKET_NAME = "mine"
LONGEST_REQUEST = 32
SHOWS = ("show", "show-html", "show-csv")
FOR_THE_SCREEN = ("show", "show-html", "keep-free")  # all that someone who is no owner may ask

KEEP_FREE_LIMIT = Setting(
    "OWNERFACTOR_KEEP_FREE_LIMIT",
    "8h",
    length("0", "1w"),
    "For how long at a time whoever sits at the screen can use `mine keep-free`. With 0, only the "
    "owners can use it.",
    metavar="LENGTH",
)

IN_A_JOB = "this request comes from inside an HTCondor job, and jobs may ask for nothing"
NOT_AN_OWNER = (
    "you are not named as an owner of this computer. An administrator names owners with "
    "`ownerfactor setup execute --owner USER`"
)

_REQUEST = re.compile(
    rb"(show|show-html|show-csv|resume|erase|opt-out|opt-in|keep-free)\n"
    rb"|(keep-free|pause) ([0-9]{1,8})\n"
)


class Refusal(OwnerFactorError):
    """The sampler will not do what was asked."""


class Request(NamedTuple):
    verb: str
    seconds: int | None = None

    @classmethod
    def parse(cls, line: bytes) -> "Request":
        if len(line) > LONGEST_REQUEST:
            raise Refusal(f"a request has at most {LONGEST_REQUEST} bytes")
        if not (match := _REQUEST.fullmatch(line)):
            raise Refusal("the sampler knows no such request")
        return cls((match[1] or match[2]).decode(), int(match[3]) if match[3] else None)

    def line(self) -> bytes:
        return f"{self.verb}{'' if self.seconds is None else f' {self.seconds}'}\n".encode()


def answer(text: str, done: bool = True) -> bytes:
    return json.dumps({"done": done, "text": text}).encode()


def read_answer(data: bytes) -> str:
    try:
        fields = json.loads(data)
    except ValueError:
        raise OwnerFactorError("the sampler's answer broke off; try again") from None
    if not fields["done"]:
        raise Refusal(fields["text"])
    return str(fields["text"])
