"""Failures that are told to the user in one line, with no traceback."""


class OwnerFactorError(Exception):
    """The message names the cause and, where there is one, the fix."""


class NoHistory(OwnerFactorError):
    """Nothing has been recorded in this state directory."""


class DamagedHistory(OwnerFactorError):
    """A history file cannot be trusted."""


class NewerHistory(OwnerFactorError):
    """The history was written in a format that this release does not know."""


class LibraryMissing(OwnerFactorError):
    """librrd cannot be loaded. Nothing is wrong with the history."""


class Blind(OwnerFactorError):
    """A source has no reading. That is never the same as a reading of "idle"."""


class ProgramError(Blind):
    """An outside program failed."""


class ProgramTimeout(ProgramError):
    """An outside program did not answer in time."""


class ProgramMissing(ProgramError):
    """An outside program is not installed."""
