"""Failures that are told to the user in one line, with no traceback."""


class OwnerFactorError(Exception):
    """The message names the cause and, where there is one, the fix."""


class NoHistory(OwnerFactorError):
    """Nothing has been recorded in this state directory."""


class DamagedHistory(OwnerFactorError):
    """A history file cannot be trusted."""


class NewerHistory(OwnerFactorError):
    """The history was written in a format that this release does not know."""


class Blind(OwnerFactorError):
    """A source has no reading. That is never the same as a reading of "idle"."""


class CondorError(Blind):
    """An HTCondor tool failed."""


class CondorTimeout(CondorError):
    """An HTCondor tool did not answer in time."""


class CondorMissing(CondorError):
    """An HTCondor tool is not installed."""
