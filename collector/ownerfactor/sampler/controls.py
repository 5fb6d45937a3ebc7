"""What each of the owner's requests does, and the words in which it is confirmed."""

from contextlib import suppress

from ownerfactor.choices import Choices
from ownerfactor.levels import HOUR
from ownerfactor.policies.keep_free import KEEP_FREE_LIMIT
from ownerfactor.sampler.askers import NOT_AN_OWNER
from ownerfactor.sampler.requests import Refusal, Request
from ownerfactor.sampler.sampler import Sampler
from ownerfactor.words import duration, moment

USUAL_FREE_SECONDS = 3 * HOUR


def carry_out(request: Request, sampler: Sampler, is_owner: bool) -> str:
    choices, now = sampler.choices(), sampler.now()
    was_stopped = choices.stopped(now)
    match request.verb:
        case "keep-free":
            sampler.choose(choices := _kept_free(choices, request.seconds, sampler, is_owner))
            return freedom(choices, now)
        case "erase":
            sampler.erase()
            with suppress(OSError):  # Nothing may stand in the way of an erase.
                sampler.choose(choices._replace(withheld_until=max(now, choices.withheld_until)))
            return f"The history is erased. {recording(choices, now)}"
        case "pause":
            choices = choices._replace(paused_until=now + (request.seconds or 0))
        case "resume" if choices.opted_out:
            raise Refusal("this computer has opted out; `ownerfactor mine opt-in` undoes that")
        case "resume" | "opt-in":
            choices = choices._replace(opted_out=False, paused_until=0)
        case "opt-out":
            choices = choices._replace(opted_out=True, paused_until=0)
    if was_stopped or choices.stopped(now):
        choices = choices._replace(withheld_until=max(now, choices.paused_until))
    sampler.choose(choices)
    return recording(choices, now)


def recording(choices: Choices, now: int) -> str:
    if choices.opted_out:
        return "This computer has opted out: nothing is recorded until `ownerfactor mine opt-in`."
    if choices.stopped(now):
        return f"Recording is paused until {moment(choices.paused_until)}."
    return "Recording is on."


def freedom(choices: Choices, now: int) -> str:
    if now < choices.free_until:
        return f"This computer is kept free of jobs until {moment(choices.free_until)}."
    return "Jobs may run on this computer."


def _kept_free(choices: Choices, seconds: int | None, sampler: Sampler, is_owner: bool) -> Choices:
    knobs, now = sampler.config.knobs, sampler.now()
    limit = KEEP_FREE_LIMIT.read(knobs) or 0
    if not (is_owner or limit):
        raise Refusal(f"{NOT_AN_OWNER}, or lets anyone at the screen ask with `--keep-free-limit`")
    if "ownerkeepfree" not in knobs.get("START", "").lower():
        raise Refusal(
            "HTCondor is not set up to keep this computer free. An administrator does that with "
            "`ownerfactor setup execute` and `--owner` or `--keep-free-limit`"
        )
    if seconds is None:
        seconds = USUAL_FREE_SECONDS if is_owner else min(USUAL_FREE_SECONDS, limit)
    until = now + seconds if seconds else 0
    if is_owner:
        return choices._replace(free_for_owner_until=until, free_for_screen_until=0)
    if seconds > limit:
        raise Refusal(f"you may keep this computer free for at most {duration(limit)} at a time")
    return choices._replace(free_for_screen_until=until)
