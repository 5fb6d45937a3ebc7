"""Every attribute that we advertise, with its unit and meaning."""

from typing import NamedTuple

from ownerfactor.model.forecast.coarse import CHANCE_HOURS


class Attribute(NamedTuple):
    unit: str
    meaning: str


WINDOW_DAYS = (1, 7, 30, 365)

ATTRIBUTES = {
    "OwnerFactor": Attribute(
        "0 to 1",
        "The share of observed time in 30 days that was free, starting from a prior of one day "
        "at 0.5. Higher is better. Always defined.",
    ),
    **{
        f"OwnerFactor{days}d": Attribute(
            "0 to 1", f"Free ÷ observed time in {days} d, with no prior. Left out if none was seen."
        )
        for days in WINDOW_DAYS
    },
    "OwnerCoverage30d": Attribute("0 to 1", "Observed time ÷ 30 days."),
    "OwnerStatePercent30d": Attribute(
        "%", "Of the time that the startd answered, how much had a slot in Owner state."
    ),
    "OwnerSuspendedPercent30d": Attribute(
        "%", "Of the time that the startd answered, how much had a job suspended."
    ),
    "OwnerLoad7d": Attribute("cores", "Mean owner load over 7 days, where it was measured."),
    "OwnerLoad30d": Attribute("cores", "Mean owner load over 30 days, where it was measured."),
    **{
        f"OwnerFreeChance{hours}h": Attribute(
            "0 to 1",
            f"The chance of no owner and no shutdown in the next {hours} h, in tenths. Expires.",
        )
        for hours in CHANCE_HOURS
    },
    "OwnerFreeChance": Attribute(
        "0 to 1", "The chance for `OwnerJobHours`, worked out from those four at match time."
    ),
    "OwnerJobHours": Attribute(
        "hours",
        "The length of the job being matched: its `OwnerLength`, which `setup submit` gives it, "
        "else its `ExpectedRuntime`, else its `AllowedExecuteDuration`, else 4 hours. Each is in "
        "seconds, and only a positive number counts.",
    ),
    **{
        f"OwnerFinishChance{hours}h": Attribute(
            "0 to 1",
            f"Under `--keep-suspended`: `OwnerFreeChance{hours}h`, with part of the risk of a "
            "visit forgiven. Expires.",
        )
        for hours in CHANCE_HOURS
    },
    "OwnerFinishChance": Attribute(
        "0 to 1",
        "The same for `OwnerJobHours`. Where it is defined, the rank and `--min-chance` use it.",
    ),
    "OwnerSpareCpus": Attribute(
        "cores",
        "Whole cores that the owner leaves unused through the next 4 hours, 9 times in 10. "
        "Expires.",
    ),
    "OwnerPresent": Attribute("boolean", "Whether the owner is there now. Live; expires."),
    "OwnerVisible": Attribute(
        "boolean", "Whether the sampler can see the owner at the desk. Live; expires."
    ),
    "OwnerLoad": Attribute("cores", "The owner's load now. Live; expires."),
    "OwnerHostBusy": Attribute("boolean", "What the busy file says now. Live; expires."),
    "OwnerKeepFree": Attribute(
        "boolean", "Whether `ownerfactor mine keep-free` is in force. Live; expires."
    ),
    "OwnerMayStay": Attribute(
        "seconds",
        "The length given to `--keep-suspended` if jobs may sit out this visit, or else 0. Live; "
        "expires.",
    ),
    "OwnerNeedsMemory": Attribute(
        "boolean", "Under `--keep-suspended`: whether memory ran short in this visit. Live."
    ),
    "OwnerFactorPrivate": Attribute(
        "boolean", "True under `--private`: `OwnerFactor` is then 0.5."
    ),
    "OwnerFactorStatus": Attribute(
        "text",
        '`"ok"`; `"learning"`, with under 7 days observed in the last 30; `"stale"`, with no '
        'sample for 5 minutes and 5 intervals; or `"error"`. Where the owner has stopped the '
        'recording, the pool sees `"learning"`, and `status` says `"paused"` or `"opted out"`.',
    ),
    "OwnerFactorReason": Attribute("text", "Why, in words. The wording may change."),
    "OwnerSampleTime": Attribute("Unix time", "The last sample."),
    "OwnerSampleInterval": Attribute("seconds", "How often the sampler samples."),
    "OwnerUpdateInterval": Attribute("seconds", "How often the startd updates the collector."),
    "OwnerFactorVersion": Attribute("text", "The release of ownerfactor."),
    "OwnerCronTime": Attribute("Unix time", "When the cron last ran."),
    "OwnerCronDue": Attribute("boolean", "Whether the cron needs to run again. Internal."),
    "OwnerNews": Attribute("number", "Changes when the sampler has news for the cron. Internal."),
}
