"""What the sources of the signal `input` share."""

from ownerfactor.settings import Setting, whole

INPUT_SECONDS = Setting(
    "OWNERFACTOR_INPUT_SECONDS",
    "300",
    whole(1, 86400),
    "The owner is present for this many seconds after the last input.",
)
# Devices are stamped as they appear, so an idle time that reaches back to the boot shows no input.
BOOTING_SECONDS = 90
