"""What each of the owner's requests does, and the words in which it is confirmed."""

from ownerfactor.base.levels import FOR_EVER, HOUR
from ownerfactor.base.words import duration, moment
from ownerfactor.desktop.owner.choices import Choices
from ownerfactor.desktop.owner.requests import KEEP_FREE_LIMIT, NOT_AN_OWNER, Refusal, Request
from ownerfactor.desktop.sampler.sampler import Sampler

USUAL_FREE_SECONDS = 3 * HOUR


def carry_out(request: Request, sampler: Sampler, is_owner: bool) -> str:
    choices, now = sampler.choices(), sampler.now()
    match request.verb:
        case "keep-free":
            sampler.choose(choices := _kept_free(choices, request.seconds, sampler, is_owner))
            return freedom(choices, now)
        case "erase":
            sampler.erase()
            return f"The history is erased. {recording(choices, now)}"
        case "pause" if not choices.opted_out:
            choices = choices.stopping(now, until=now + (request.seconds or 0))
        case "resume" if choices.opted_out:
            raise Refusal("this computer has opted out; `ownerfactor mine opt-in` undoes that")
        case "resume" | "opt-in" if choices.stopped(now):
            choices = choices.stopping(now, until=now)
        case "opt-out" if not choices.opted_out:
            choices = choices.stopping(now, until=FOR_EVER)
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
    limit = KEEP_FREE_LIMIT.read(knobs)
    if not (is_owner or limit):
        raise Refusal(NOT_AN_OWNER)
    if "ownerkeepfree" not in knobs.get("START", "").lower():
        raise Refusal(
            "HTCondor is not set up to keep this computer free. An administrator does that with "
            "`ownerfactor setup execute`"
        )
    if seconds is None:
        seconds = USUAL_FREE_SECONDS if is_owner else min(USUAL_FREE_SECONDS, limit)
    until = now + seconds if seconds else 0
    if is_owner:
        return choices._replace(free_for_owner_until=until, free_for_screen_until=0)
    if seconds > limit:
        raise Refusal(f"you may keep this computer free for at most {duration(limit)} at a time")
    return choices._replace(free_for_screen_until=until)
