"""The only code that runs HTCondor's tools or writes ClassAd text."""
