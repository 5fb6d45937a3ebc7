"""What a logged-in desktop pays in an hour, at the real pace and with stock settings.

Of two logged-in hosts in one pool, `a` has ownerfactor and 12 synthetic weeks of history, and `b`
has the peers. What HTCondor uses on `a` beyond `b` is ours: the crons, and the startd's side.
The stretch begins with the login. It then has a visit, and lasts until the cron's hourly run.

As root, from the top of the checkout: python -m benchmarks.hour [MINUTES]
"""

import sys
import tempfile
import time
from pathlib import Path

from ownerfactor.base.levels import MINUTE
from ownerfactor.desktop.history.store import merge_history
from tests.daemons.steps import STATE_DIR, samplers
from tests.sandbox import Network, Pool, Sandbox, desktops, wait_for
from tests.synthetic import office_desktop

PEERS = ("collectd-core", "prometheus-node-exporter", "rrdtool")
PACKAGES = (*PEERS, *desktops.PACKAGES["sway"])
JOB_MINUTES, TYPING_MINUTE = (5, 35), 10
QUERY = "$(condor_status -af State | grep -c Owner)"
SCRIPT = f"""
rrdtool update /tmp/n.rrd N:{QUERY} &&
    rrdtool graph /dev/null -s -8w DEF:o=/tmp/n.rrd:o:AVERAGE VDEF:a=o,AVERAGE PRINT:a:%lf
"""
SCRIPTS_RRD = """rrdtool create /tmp/n.rrd -s 60 DS:o:GAUGE:120:0:U \
    RRA:AVERAGE:0.5:1:20160 RRA:AVERAGE:0.5:15:17472 RRA:AVERAGE:0.5:60:17520"""
COLLECTD = """
Interval 60
BaseDir "/tmp"
LoadPlugin cpu
LoadPlugin load
LoadPlugin users
LoadPlugin memory
LoadPlugin rrdtool
LoadPlugin exec
<Plugin exec>
  Exec "alice" "/srv/collectd.sh"
</Plugin>
"""
EXPORTER = (
    *("prometheus-node-exporter", "--web.listen-address=127.0.0.1:9101"),
    *(f"--collector.{name}" for name in ("disable-defaults", "cpu", "loadavg", "meminfo")),
)
SCRAPE = "import urllib.request; urllib.request.urlopen('http://127.0.0.1:9101/metrics').read()"
TIMER = """import resource, subprocess
subprocess.run(["sh", "/srv/script.sh"], check=True, stdout=subprocess.DEVNULL)
print(1000 * sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]))"""


def install(box: Sandbox) -> None:
    with tempfile.TemporaryDirectory() as history:
        merge_history(Path(history), office_desktop(12, int(time.time()), step=MINUTE))
        box.copy_in(history, STATE_DIR, user="condor")
    box.run("ownerfactor", "setup", "execute")


def start_peers(box: Sandbox) -> None:
    box.write("/srv/script.sh", SCRIPT)
    box.shell(SCRIPTS_RRD, user="alice")
    box.write("/srv/collectd.sh", f'#!/bin/sh\necho "PUTVAL b/condor/gauge N:{QUERY}"\n', "755")
    box.write("/srv/collectd.conf", COLLECTD)
    box.run("systemd-run", "--unit=peer-collectd", "collectd", "-f", "-C", "/srv/collectd.conf")
    box.run("systemd-run", "--unit=peer-exporter", *EXPORTER)


def unit(box: Sandbox, name: str, field: str) -> int:
    return int(box.run("systemctl", "show", "--value", f"--property={field}", name))


def resident_mib(box: Sandbox, pid: int | str) -> float:
    return int(box.read(f"/proc/{pid}/status").partition("VmRSS:")[2].split()[0]) / 1024


def meters(a: Sandbox, b: Sandbox, helper: str | None) -> dict[str, float]:
    def ms(box: Sandbox, name: str) -> float:
        return unit(box, name, "CPUUsageNSec") / 1e6

    def lines(box: Sandbox) -> int:
        return box.read("/var/log/condor/StartLog").count("\n")

    return {
        "sampler": ms(a, "ownerfactor"),
        "session helper": int(a.read(f"/proc/{helper}/schedstat").split()[0]) / 1e6
        if helper
        else 0,
        "crons and startd": ms(a, "condor") - ms(b, "condor"),
        "collectd": ms(b, "peer-collectd"),
        "node_exporter": ms(b, "peer-exporter"),
        "lines": lines(a) - lines(b),
    }


def run_for(minutes: int, submit: Pool, desktop: desktops.Desktop, peers: Sandbox) -> float:
    """Returns the script's CPU. Each host gets two jobs an hour, and the owner comes once."""
    script, start = 0.0, time.monotonic()
    for minute in range(minutes):
        script += float(peers.run("python3", "-c", TIMER, user="alice"))
        peers.run("python3", "-c", SCRAPE)
        for host in "ab" if minute % 60 in JOB_MINUTES else "":
            submit.submit(f'requirements = Machine == "{host}.pool.test"', script="sleep 300")
        if minute == TYPING_MINUTE:
            typist = desktop.start_typing()
            time.sleep(30)
            desktop.box.run("kill", typist)
        time.sleep(max(0, start + (minute + 1) * MINUTE - time.monotonic()))
    return script


def main(minutes: int = 85) -> None:
    with Network() as network:
        a, b = (network.add_desktop(name, booted=True, packages=PACKAGES).box for name in "ab")
        install(a)
        start_peers(b)
        network.start()
        for box in (a, b):  # condor_procd reads every process, a desktop's too.
            desktops.prepare(box, "sway")
        time.sleep(30)  # for the start's own work to end
        before = meters(a, b, None)
        desktop, _ = (desktops.Desktop(box, "sway") for box in (a, b))
        (helper,) = wait_for(desktop.helpers, "the session helper")
        script = run_for(minutes, network.submit, desktop, b)
        used = {name: now - before[name] for name, now in meters(a, b, helper).items()}
        lines = used.pop("lines")
        used["ownerfactor"] = used["sampler"] + used["session helper"] + used["crons and startd"]
        for name, ms in (used | {"script": script}).items():
            print(f"{name}: {ms * 60 / minutes:.0f} ms an hour; ratio {ms / script:.3f}")
        exporter = resident_mib(b, unit(b, "peer-exporter", "MainPID"))
        for name, pid in (("sampler", samplers(a)[0]), ("session helper", helper)):
            mib = resident_mib(a, pid)
            print(
                f"{name}: {mib:.1f} MiB; node_exporter {exporter:.1f}; ratio {mib / exporter:.2f}"
            )
        print(a.shell("grep 'job ownerfactor started' /var/log/condor/StartLog"))
        print(f"StartLog: {lines:.0f} more lines than without ownerfactor")
        print(network.submit.box.run("condor_history", "-af", "LastRemoteHost", "JobStatus"))
        print(a.attempt("ownerfactor", "doctor").stdout)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
