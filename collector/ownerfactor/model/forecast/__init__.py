"""The chance that a machine stays free, learned from its past quarter hours."""
