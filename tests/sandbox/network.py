"""A pool of separate hosts, under the IDTOKENS security that `get_htcondor` sets up."""

import subprocess
from contextlib import ExitStack

from tests.sandbox.box import Sandbox
from tests.sandbox.pool import CONFIG_DIR, Pool
from tests.sandbox.waiting import wait_for

MANAGER = "cm.pool.test"
_HOSTS = ("cm", "submit", "a", "b", "c")
# Everything else is stock, the intervals too.
_CONFIG = f"""
CONDOR_HOST = {MANAGER}
# Leave the host's kernel alone, and call nobody.
ENABLE_KERNEL_TUNING = False
CONDOR_DEVELOPERS = NONE
CONDOR_DEVELOPERS_COLLECTOR = NONE
# These take a core for half a minute.
RUNBENCHMARKS = False
"""
_JOIN = f"""
    install -d -m 700 /etc/condor/passwords.d /etc/condor/tokens.d
    echo -n test-pool | condor_store_cred add -c -i -
    (umask 077; condor_token_create -identity condor@{MANAGER} >/etc/condor/tokens.d/pool)
"""


class Network(ExitStack):
    """Use it in a `with` block. Each host is a Pool, whose commands run on that host.

    The hosts share a bridge in a namespace of its own, which leads nowhere else.
    `htcondor` is as for a Sandbox, and holds for every host that is not given its own.
    """

    def __init__(self, htcondor=None):
        super().__init__()
        self._options = {"htcondor": htcondor}

    def __enter__(self):
        hold = "ip link add name bridge0 up type bridge && echo ready && exec cat"
        self._switch = self.enter_context(
            subprocess.Popen(
                ["unshare", "--net", "sh", "-c", hold],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
        )
        assert self._switch.stdout.readline() == b"ready\n"
        self._hosts, self._desktops = [], 0
        try:
            self.manager = self._add("cm", "central_manager")
            self.submit = self._add("submit", "submit")
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *failure):
        for host in self._hosts:
            print(host.logs())  # pytest shows this only for a test that failed.
        return super().__exit__(*failure)

    def add_desktop(self, name, **options):
        """The execute host a, b or c. The options are a Sandbox's."""
        self._desktops += 1
        return self._add(name, "execute", **options)

    def start(self):
        manager, *others = self._hosts
        manager.start_daemons()
        wait_for(lambda: manager.ads("Name", options=["-collector"]), "the collector")
        for host in others:
            host.start_daemons()
        wait_for(lambda: len(manager.ads("Machine")) >= self._desktops, "the startds to report")
        wait_for(lambda: manager.ads("Name", options=["-schedd"]), "the schedd to report")

    def _add(self, name, role, **options):
        box = self.enter_context(Sandbox(name=name, **self._options | options))
        link = f"link add name to-{name} up master bridge0 type veth peer name eth0 netns {box.pid}"
        _ip(self._switch.pid, link)
        _ip(box.pid, f"address add {_address(name)}/24 dev eth0", "link set eth0 up")
        names = "".join(f"{_address(host)} {host}.pool.test {host}\n" for host in _HOSTS)
        box.write("/etc/hosts", f"127.0.0.1 localhost\n{names}")
        box.run("rm", f"{CONFIG_DIR}/10-test-pool.conf")
        box.write(f"{CONFIG_DIR}/01-role.conf", f"{_CONFIG}use role:get_htcondor_{role}\n")
        box.shell(_JOIN)
        self._hosts.append(Pool(box))
        return self._hosts[-1]


def _address(name):
    return f"10.77.0.{_HOSTS.index(name) + 1}"


def _ip(pid, *commands):
    enter = ["nsenter", f"--target={pid}", "--net"]
    subprocess.run([*enter, "ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)
