"""What `setup` and `doctor` need in every place: roles, drop-ins, checks, the condor account."""
