"""`ownerfactor mine`: the owner's own view and controls."""
