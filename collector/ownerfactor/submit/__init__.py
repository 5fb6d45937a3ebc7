"""What runs on an access point: learning jobs' lengths, and gating the backlog."""
