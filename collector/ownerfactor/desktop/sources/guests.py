"""Containers and virtual machines. They run outside HTCondor's cgroups, even when they are jobs."""

import re
from typing import NamedTuple

from ownerfactor.base.errors import Blind, ProgramError, ProgramMissing
from ownerfactor.base.programs import run_program
from ownerfactor.desktop.sources.logind import uid_of
from ownerfactor.desktop.sources.source import SharedLookups
from ownerfactor.desktop.sources.startd import vm_job_ids

_PARENTS = ("system.slice", "docker", "machine.slice")
_CONTAINER = re.compile(r"/(?:docker-|libpod-)?([0-9a-f]{64})(?:\.scope)?$")
_VM = re.compile(r"/machine-qemu.*\.scope$")


class GuestGroups(NamedTuple):
    jobs: list[str]
    others: list[str]


class Guests:
    def __init__(self, shared: SharedLookups) -> None:
        self._shared = shared
        self._docker = shared.knobs.get("DOCKER", "").split()  # which may be Podman
        # Podman with no root puts its containers in the slice of the user that HTCondor runs it as.
        uid = uid_of("condor") if self._docker else None
        self._rootless = [f"user.slice/user-{uid}.slice"] if uid else []
        self._is_job: dict[str, bool] = {}

    def groups(self) -> GuestGroups:
        """The guests' cgroups. Docker or the startd is asked only when there is a new one."""
        everything = (path for parent in _PARENTS for path in self._shared.cgroups.children(parent))
        guests = [path for path in everything if _CONTAINER.search(path) or _VM.search(path)]
        new = [path for path in guests if path not in self._is_job]
        jobs = self._container_jobs(new) | self._vm_jobs(new)
        self._is_job = {path: self._is_job.get(path, path in jobs) for path in guests}
        return GuestGroups(
            [path for path in guests if self._is_job[path]] + self._rootless,
            [path for path in guests if not self._is_job[path]],
        )

    def _container_jobs(self, groups: list[str]) -> set[str]:
        by_id = {match[1]: path for path in groups if (match := _CONTAINER.search(path))}
        if not (by_id and self._docker):
            return set()
        label = "--filter=label=org.htcondorproject=True"
        try:
            command = (*self._docker, "ps", "--all", "--quiet", "--no-trunc", label)
            return {by_id[job] for job in run_program(*command, timeout=3).split() if job in by_id}
        except ProgramError as error:
            # If condor may not use Docker, it has no jobs there.
            if isinstance(error, ProgramMissing) or "permission denied" in str(error).lower():
                return set()
            raise Blind(f"cannot tell jobs' containers from the owner's: {error}") from None

    def _vm_jobs(self, groups: list[str]) -> set[str]:
        """Those that are VM jobs. libvirt names the cgroup after the VM, which ends in a job id."""
        machines, knobs = list(filter(_VM.search, groups)), self._shared.knobs
        if not (machines and knobs.get("VM_TYPE") and self._shared.master.pid()):
            return set()
        jobs = vm_job_ids(knobs.get("STARTD_ADDRESS_FILE", ""))
        return {path for path in machines for job in jobs if path.endswith(f"{job}.scope")}
