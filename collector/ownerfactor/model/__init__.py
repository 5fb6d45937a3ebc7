"""The rules, with no input or output. Each that HTCondor applies has its ClassAd form too."""
