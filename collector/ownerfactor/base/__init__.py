"""What every part needs, and that knows nothing of HTCondor: spans, settings, files, words."""
