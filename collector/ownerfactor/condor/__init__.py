"""HTCondor's side: its knobs, ClassAd text, versions, collector and records of jobs."""
