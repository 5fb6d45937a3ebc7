"""The sampler's part in `--keep-suspended`: whether suspended jobs may go on waiting."""

from collections.abc import Sequence
from contextlib import suppress

import psutil

from ownerfactor.base.errors import ProgramError
from ownerfactor.base.levels import Levels
from ownerfactor.base.programs import run_program
from ownerfactor.condor.classad import Expiring, Value
from ownerfactor.desktop.sampler.config import Config
from ownerfactor.desktop.sources.startd import TIMEOUT, read_address
from ownerfactor.model import stay

_MARGIN = 15  # seconds, for a sample that comes late


class StayPermit:
    """The attributes that let suspended jobs stay.

    They say only yes or no, since the pool can read all that the startd is told.
    """

    def __init__(self) -> None:
        self.is_guarding_memory = False
        self._needs_memory = False
        self._give_up_at: float | None = None
        self._may_stay: Value = 0

    def see(
        self, levels: Levels, is_watching: bool, visits: Sequence[int], now: int, config: Config
    ) -> None:
        self.is_guarding_memory = bool(config.longest_stay and levels.any_suspended)
        if not self.is_guarding_memory:
            self._needs_memory &= levels.slot_preempting > 0  # until the jobs have gone
            self._give_up_at = None
        elif self._give_up_at is None:
            with suppress(ProgramError, ValueError):  # The next sample asks again.
                self._give_up_at = now + _patience_left(visits, config)
        is_worth_it = self._give_up_at is None or now < self._give_up_at
        until = now + 2 * config.interval + _MARGIN
        longest = config.longest_stay or 0
        self._may_stay = Expiring(longest, until) if is_watching and is_worth_it else 0

    def notices_shortage(self) -> bool:
        """True once in a visit, when the owner begins to run short of memory."""
        if self._needs_memory or not self.is_guarding_memory:
            return False
        self._needs_memory = True  # unless it can be seen not to be so
        with suppress(OSError, ValueError, LookupError):
            memory = psutil.virtual_memory()
            self._needs_memory = memory.available < stay.memory_to_keep_free(memory.total)
        return self._needs_memory

    def values(self, config: Config) -> dict[str, Value]:
        if not config.longest_stay:
            return {}
        may_stay = 0 if self._needs_memory else self._may_stay
        return {"OwnerMayStay": may_stay, "OwnerNeedsMemory": self._needs_memory}


def _patience_left(visits: Sequence[int], config: Config) -> float:
    """For how many more seconds the job that has run longest should wait.

    While it holds the machine, the other jobs may as well.
    """
    reply = run_program(
        *("condor_status", "-direct", read_address(config.knobs.get("STARTD_ADDRESS_FILE", ""))),
        *("-constraint", 'Activity == "Suspended"'),
        *("-af", "TotalJobRunTime ?: 0", "MyCurrentTime - EnteredCurrentActivity"),
        timeout=TIMEOUT,
    )
    ran, suspended = max(tuple(map(int, line.split())) for line in reply.splitlines())
    return stay.patience(visits, stay.earned_stay(config.longest_stay or 0, ran)) - suspended
