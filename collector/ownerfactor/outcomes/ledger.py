"""Every record of every attempt, packed small, and given back job by job."""

import struct
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from ownerfactor.outcomes.attempt import Attempt

_ROW = struct.Struct("<IqqIBBiii?id")  # Attempt's fields, with an index for the machine
_PAGES = 1024


class Ledger:
    """A job's records may lie anywhere in any file, and a million Attempts would take 400 MiB."""

    def __init__(self) -> None:
        self._pages = [bytearray() for _ in range(_PAGES)]
        self._machines: dict[str, int] = {}

    def add(self, attempt: Attempt) -> bool:
        """False if a time in it is out of all reason."""
        machine = self._machines.setdefault(attempt.machine, len(self._machines))
        try:
            self._pages[attempt.number % _PAGES] += _ROW.pack(machine, *attempt[1:])
        except struct.error:
            return False
        return True

    def by_number(self) -> Iterator[list[Attempt]]:
        """The records that share a cluster and process number."""
        names, number = list(self._machines), itemgetter(1)
        for page in filter(None, self._pages):
            machines, *columns = zip(*sorted(_ROW.iter_unpack(page), key=number), strict=True)
            rows = zip([names[index] for index in machines], *columns, strict=True)
            for _, records in groupby(map(Attempt._make, rows), number):
                yield list(records)
