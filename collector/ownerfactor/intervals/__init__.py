"""Files of `machine,start,end,state` intervals."""

from ownerfactor.levels import FREE, OFF, OWNER, UNKNOWN

COLUMNS = ("machine", "start", "end", "state")
STATES = {"free": FREE, "owner": OWNER, "off": OFF, "unknown": UNKNOWN}
