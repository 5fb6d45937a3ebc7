"""The memory that is available."""

import psutil

from ownerfactor.desktop.sources.source import Reading, Source


class MemorySource(Source):
    name = "memory"
    advice = "let the sampler read /proc/meminfo"
    measures = "memory_seen"

    def read(self) -> Reading:
        psutil.PROCFS_PATH = str(self.shared.machine.proc)
        return Reading({"memory_seen": 1.0, "memory_mib": psutil.virtual_memory().available >> 20})
