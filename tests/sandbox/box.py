"""A throwaway machine: its files and its processes."""

import os
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from tests.sandbox.layers import checkout_layer, debian_layer
from tests.sandbox.waiting import wait_for

ENVIRONMENT = ("PATH=/opt/ownerfactor/bin:/usr/sbin:/usr/bin", "LANG=C.UTF-8")
HTCONDORS = ("stable", "current")  # Debian 13's, and Debian unstable's


class CommandFailed(AssertionError):
    """A command in the sandbox exited with a status other than 0."""


class Sandbox:
    """Debian 13 with HTCondor, an ordinary user `alice`, and this checkout in /opt/ownerfactor.

    Use it in a `with` block. `booted` runs systemd, logind and cgroup v2. `packages` adds Debian
    packages, and `fetched` puts more in apt's cache. HTCondor is not started: see Pool. The host's
    /proc/stat shows through. With `bare`, it is that Debian release with next to nothing in it.
    `htcondor` is one of HTCONDORS; without it, the variable TEST_HTCONDOR chooses.
    """

    def __init__(
        self,
        booted=False,
        packages=(),
        installed=True,
        name="box",
        fetched=None,
        bare=None,
        htcondor=None,
    ):
        self.htcondor = htcondor or os.environ.get("TEST_HTCONDOR") or "stable"
        if self.htcondor not in HTCONDORS:
            raise ValueError(f"HTCondor must be {' or '.join(HTCONDORS)}, not {self.htcondor!r}")
        self._name = name
        self._booted = booted
        root = ("--bare", bare) if bare else ()
        self._layers = [debian_layer(*root)]
        if self.htcondor == "current" and not bare:
            # Under the packages, whose list of users and of libraries must be the one that shows.
            self._layers.insert(0, debian_layer("--unstable", "condor"))
        if packages:
            self._layers.insert(0, debian_layer(*root, *sorted(packages)))
        if fetched:
            self._layers.insert(0, debian_layer(*root, "--fetch", fetched))
        if not bare and installed:
            self._layers.insert(0, checkout_layer(_bare_sandbox))
        self._background = []

    def __enter__(self):
        script = Path(__file__).with_name("launch.sh")
        mode = "booted" if self._booted else "plain"
        self._console = tempfile.TemporaryFile("w+")
        self._launcher = subprocess.Popen(
            ["bash", script, mode, ":".join(map(str, self._layers)), self._name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._console,
            start_new_session=True,
            umask=0o22,
        )
        try:
            assert self._launcher.stdout.readline() == b"ready\n"
            self.pid = wait_for(self._find_init, "the sandbox's first process")
            if self._booted:
                wait_for(self._has_booted, "systemd to boot")
        except BaseException as error:
            self._console.seek(0)
            console = self._console.read()
            self.__exit__()
            raise RuntimeError(f"The sandbox did not start:\n{console}") from error
        return self

    def __exit__(self, *_):
        self._launcher.communicate()
        for process in self._background:
            process.wait()
        self._console.close()

    def command(self, *command, user="root", env=None):
        """The host's command line that runs `command` in here."""
        variables = [f"{name}={value}" for name, value in (env or {}).items()]
        home = "/root" if user == "root" else f"/home/{user}"
        return [
            *("nsenter", f"--target={self.pid}", "--all", "--root", "--wd"),
            *("/usr/bin/setpriv", f"--reuid={user}", f"--regid={user}", "--init-groups"),
            *("/usr/bin/env", "-i", f"HOME={home}", *ENVIRONMENT, *variables),
            *map(str, command),
        ]

    def attempt(self, *command, user="root", env=None, input="", timeout=600):
        """The CompletedProcess, whatever its exit status."""
        return subprocess.run(
            self.command(*command, user=user, env=env),
            input=input,
            capture_output=True,
            text=True,
            timeout=timeout,
            umask=0o22,
        )

    def run(self, *command, **options):
        """Standard output. Raises CommandFailed."""
        done = self.attempt(*command, **options)
        if done.returncode:
            raise CommandFailed(f"{command} exited {done.returncode}:\n{done.stdout}{done.stderr}")
        return done.stdout

    def shell(self, script, **options):
        return self.run("bash", "-ec", script, **options)

    def spawn(self, *command, user="root", env=None, log="/dev/null"):
        """Leave it running, with its output in the file `log`. Returns its process id in here."""
        script = 'echo $$; log=$1; shift; exec "$@" >>"$log" 2>&1'
        process = subprocess.Popen(
            self.command("sh", "-c", script, "spawn", log, *command, user=user, env=env),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
        )
        self._background.append(process)
        with process.stdout:
            return int(process.stdout.readline())

    def write(self, path, content, mode="644", user="root"):
        """Write text or bytes in place, making the directories above."""
        data = content.encode() if isinstance(content, str) else content
        script = 'mkdir -p "$(dirname "$1")"; cat >"$1"; chmod "$2" "$1"; chown "$3:" "$1"'
        command = self.command("sh", "-ec", script, "write", path, mode, user)
        subprocess.run(command, input=data, check=True, umask=0o22)

    def read(self, path):
        return self.run("cat", path)

    def exists(self, path):
        return self.attempt("test", "-e", path).returncode == 0

    def copy_in(self, source, target, user="root"):
        """Copy what is in the host's directory `source` to `target`, owned by `user`."""
        archive = subprocess.check_output(["tar", "-c", "-C", source, "."])
        self.run("mkdir", "-p", target)
        subprocess.run(self.command("tar", "-x", "-C", target), input=archive, check=True)
        self.run("chown", "-R", f"{user}:", target)

    def processes(self):
        """Everything in here, as the host's psutil sees it."""
        return psutil.Process(self._launcher.pid).children(recursive=True) + [
            child
            for process in self._background
            if process.poll() is None
            for child in psutil.Process(process.pid).children(recursive=True)
        ]

    def _find_init(self):
        (unshare,) = psutil.Process(self._launcher.pid).children()
        (shell,) = unshare.children()
        if not self._booted:
            return shell.pid
        (nspawn,) = shell.children()
        with suppress(psutil.NoSuchProcess):
            return next((p.pid for p in nspawn.children() if p.name() == "systemd"), None)

    def _has_booted(self):
        return self.attempt("systemctl", "is-active", "multi-user.target").returncode == 0


def _bare_sandbox():
    return Sandbox(installed=False, htcondor="stable")
