"""What is about the whole pool, and runs on the central manager or on a laptop."""
