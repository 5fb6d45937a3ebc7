"""Setting up a pool, checking it, and comparing pools."""
