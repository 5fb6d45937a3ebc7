"""`ownerfactor outcomes`: what really happened to jobs."""
