"""Each format version's RRD layout, as data."""
