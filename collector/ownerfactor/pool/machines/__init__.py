"""`ownerfactor pool`: what the collector knows about each machine."""
