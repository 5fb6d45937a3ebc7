"""A memory and a forecast for HTCondor desktops. Every Python name here is private."""

# Here, since importlib.metadata would add a quarter to the cost of each cron run.
__version__ = "0.3.0"
