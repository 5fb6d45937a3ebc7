"""Where this machine keeps the logs that can be imported."""

from pathlib import Path

from ownerfactor.condor.knobs import read_knobs
from ownerfactor.importers import logins, startlog

_START_LOG = "/var/log/condor/StartLog"
_LOGINS = ("/var/log/wtmp", "/var/log/wtmp.db", "/var/lib/wtmpdb/wtmp.db")


def _start_log() -> list[Path]:
    return [Path(read_knobs().get("STARTD_LOG") or _START_LOG)]


def _logins() -> list[Path]:
    return list(map(Path, _LOGINS))


PLACES = {startlog.NAME: _start_log, logins.NAME: _logins}
