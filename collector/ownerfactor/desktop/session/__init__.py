"""The helper that runs in each desktop session. It imports nothing else of ours."""
