"""The only code that touches the archives and their recovery data."""
