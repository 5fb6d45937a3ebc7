"""ClassAd expressions for a job's length, as a machine or the negotiator sees it."""

from ownerfactor.condor.classad import Expression

DEFAULT_HOURS = 4
# What `setup submit` gave the job, its own word, and its limit. The first that it has counts.
LENGTH_ATTRIBUTES = ("OwnerLength", "ExpectedRuntime", "AllowedExecuteDuration")
_LONGEST = 10**9  # seconds; ClassAd arithmetic on infinity is an error


def job_hours(scope: str = "TARGET") -> Expression:
    """The length in hours. Only a positive number of seconds counts."""
    text = f"{DEFAULT_HOURS}.0"
    for name in reversed(LENGTH_ATTRIBUTES):
        seconds = f"{scope}.{name}"
        usable = f"(isInteger({seconds}) || isReal({seconds})) && {seconds} > 0"
        text = f"ifThenElse({usable}, min({{{seconds}, {_LONGEST}}}) / 3600.0, {text})"
    return Expression(text, float(DEFAULT_HOURS))
