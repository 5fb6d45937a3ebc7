"""A memory and a forecast for HTCondor desktops. Every Python name here is private."""
