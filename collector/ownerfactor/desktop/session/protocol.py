"""How the sampler and a helper talk. Helpers outlive upgrades, so this must not change.

The helper connects and stays connected. At each sample the sampler sends QUESTION, and the helper
answers with the whole seconds for which its desktop has been idle, in ASCII. Digits after QUESTION
give the idle time from which the owner is away anyway, so that a lock need not be looked for.
"""

# Not under /run, where nothing would make it again after a boot without systemd.
SOCKET_DIR = "/var/spool/ownerfactor"
SOCKET_NAME = "desk"

QUESTION = b"?"
PATIENCE_SECONDS = 2  # how long the sampler waits for an answer
LONGEST_ANSWER = 9
NOT_THERE = 999_999_999  # the idle time of a desktop that is locked, or not in front

# A video counts as presence, but an inhibitor that was left on must not do so for ever.
LONGEST_WITHOUT_INPUT = 4 * 3600
