"""`ownerfactor mine`: the owner's choices, who may make them, and the owner's own view."""
