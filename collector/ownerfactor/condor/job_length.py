"""ClassAd expressions for the length of the job being matched."""

from ownerfactor.condor.classad import Expression

DEFAULT_HOURS = 4
_LONGEST = 10**9  # seconds; ClassAd arithmetic on infinity is an error


def job_hours() -> Expression:
    """The first that the job has of: what `setup submit` gave it, its own word, and its limit."""
    text = f"{DEFAULT_HOURS}.0"
    for name in ("AllowedExecuteDuration", "ExpectedRuntime", "OwnerLength"):
        seconds = f"TARGET.{name}"
        usable = f"(isInteger({seconds}) || isReal({seconds})) && {seconds} > 0"
        text = f"ifThenElse({usable}, min({{{seconds}, {_LONGEST}}}) / 3600.0, {text})"
    return Expression(text, float(DEFAULT_HOURS))
