"""One palette for graphs and pages, built on Okabe and Ito's colours for colour-blind readers.

Warm is the owner, blue is for jobs, and grey is time with nothing to show.
"""

FREE = "#8CCBF0"
OWNER = "#D55E00"
OFF = "#6B7280"
UNKNOWN = "#E4E4E4"
CONDOR = "#0072B2"
INK = "#1B2430"

SLOTS = {
    "slot_busy": ("Busy", CONDOR),
    "slot_suspended": ("Suspended", "#F0E442"),
    "slot_claimed": ("Claimed, idle", "#2BBF94"),
    "slot_matched": ("Matched", "#E69F00"),
    "slot_preempting": ("Preempting", "#B66DFF"),
    "slot_backfill": ("Backfill", "#332288"),
    "slot_drained": ("Drained", "#661100"),
    "slot_owner": ("Owner", OWNER),
    "slot_unclaimed": ("Unclaimed", FREE),
}
