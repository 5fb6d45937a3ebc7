"""CPU counters in the cgroup v2 hierarchy. Unlike a process tree, they include orphans."""

import os
from contextlib import suppress

from ownerfactor.errors import Blind, ProgramError, ProgramMissing
from ownerfactor.machine import Machine
from ownerfactor.programs import run_program

USUAL_SERVICE = "system.slice/condor.service"

Counters = dict[tuple[str, int], float]  # a cgroup's path and inode -> CPU seconds so far


class Cgroups:
    def __init__(self, machine: Machine, base_cgroup: str, docker: str) -> None:
        self._proc = machine.proc
        hybrid = machine.cgroups / "unified"
        self._root = hybrid if hybrid.exists() else machine.cgroups
        # Depending on its version, HTCondor puts jobs inside its service's cgroup or in these.
        self._job_groups = [
            f"{parent}{base_cgroup}{suffix}"
            for parent in ("", "system.slice/")
            for suffix in ("", ".slice")
            if base_cgroup
        ]
        self._docker = docker
        self._is_job: dict[str, bool] = {}

    def service_of(self, pid: int) -> str | None:
        """HTCondor's own service, if the process is in it. Any other cgroup may hold the owner."""
        with suppress(OSError):
            path = (self._proc / f"{pid}/cgroup").read_text().rpartition("0::/")[2].strip()
            parent, service, _ = path.partition(".service")
            if service and "condor" in parent.rpartition("/")[2]:
                return parent + service
        return None

    def of_service(self, service: str) -> Counters:
        """Empty if the service has no cgroup."""
        counters = self._read([service])
        return counters | self._read(self._job_groups) if counters else {}

    def of_docker_jobs(self) -> Counters:
        """Containers are children of Docker's daemon, wherever HTCondor is."""
        if not self._docker:
            return {}
        containers = {
            name.removeprefix("docker-").removesuffix(".scope"): f"{parent}/{name}"
            for parent in ("system.slice", "docker")
            if (self._root / parent).is_dir()
            for name in os.listdir(self._root / parent)
            if len(name.removeprefix("docker-").removesuffix(".scope")) == 64
        }
        if containers.keys() - self._is_job.keys():
            jobs = self._list_docker_jobs()
            self._is_job = {container: container in jobs for container in containers}
        return self._read([path for name, path in containers.items() if self._is_job[name]])

    def _list_docker_jobs(self) -> list[str]:
        label = "--filter=label=org.htcondorproject=True"
        try:
            command = (*self._docker.split(), "ps", "--all", "--quiet", "--no-trunc", label)
            return run_program(*command, timeout=3).split()
        except ProgramError as error:
            # If condor may not use Docker, it has no jobs there.
            if isinstance(error, ProgramMissing) or "permission denied" in str(error).lower():
                return []
            raise Blind(f"cannot tell jobs' containers from the owner's: {error}") from None

    def _read(self, paths: list[str]) -> Counters:
        counters = {}
        for path in paths:
            with suppress(FileNotFoundError), open(f"{self._root}/{path}/cpu.stat", "rb") as file:
                microseconds = int(file.read().partition(b"usage_usec")[2].split()[0])
                counters[path, os.stat(f"{self._root}/{path}").st_ino] = microseconds / 1e6
        return counters


def seconds_between(before: Counters, after: Counters) -> float:
    if before.keys() - after.keys():
        raise Blind("one of HTCondor's cgroups went away with its last seconds uncounted")
    return sum(after.values()) - sum(before.values())
