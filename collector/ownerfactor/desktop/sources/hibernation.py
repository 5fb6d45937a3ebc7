"""Sleep that HTCondor itself brings about. A job would have kept the machine awake."""

from collections.abc import Mapping

from ownerfactor.desktop.sources.log_tail import LogTail
from ownerfactor.desktop.sources.source import Reading, Source

_ANNOUNCEMENT = b"This machine is about to enter hibernation"


class HibernationSource(Source):
    name = "hibernation"
    advice = "let the sampler read StartLog"

    @classmethod
    def is_wanted(cls, knobs: Mapping[str, str], signals: frozenset[str]) -> bool:
        return knobs.get("HIBERNATE_CHECK_INTERVAL", "0") not in ("", "0")

    def open(self) -> None:
        self._log = LogTail(self.shared.knobs.get("STARTD_LOG", ""))
        self._announced = False

    def read(self) -> Reading:
        """Whether sleep was announced since the sample before last: one may fall in between."""
        earlier, self._announced = self._announced, _ANNOUNCEMENT in (self._log.new_text() or b"")
        return Reading(dozed=earlier or self._announced)
