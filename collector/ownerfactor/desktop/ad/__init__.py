"""What a history means for the machine ad."""
