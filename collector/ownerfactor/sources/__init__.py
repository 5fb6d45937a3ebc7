"""Each source returns a reading, or raises `Blind` to say why it has none."""
