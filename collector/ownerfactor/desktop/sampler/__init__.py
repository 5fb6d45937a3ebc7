"""The long-lived process that reads the sources and records what they saw."""
