"""The one writer: reads the sources and records what they saw."""
