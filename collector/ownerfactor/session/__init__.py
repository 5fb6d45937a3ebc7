"""The helper that runs in each desktop session. It imports next to nothing."""
