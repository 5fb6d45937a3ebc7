"""`setup execute`, `setup server`, and the checks of `doctor` for a machine that runs jobs."""
