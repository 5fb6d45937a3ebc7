"""What a logged-in desktop pays in an hour, at the real pace and with stock settings.

Of three logged-in hosts in one pool, two have ownerfactor and 12 weeks of synthetic history, one of
them with `--private`. The third has the peers. What HTCondor uses on a host beyond what it uses on
that one is ours: the crons, and the startd's side.
The stretch begins with the login. It has a visit, and one of the cron's hourly runs, which come
at most 65 minutes apart.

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
SETUPS = {"a": (), "c": ("--private",)}  # by host; the peers are on b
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


def install(box: Sandbox, *options: str) -> None:
    with tempfile.TemporaryDirectory() as history:
        merge_history(Path(history), office_desktop(12, int(time.time()), step=MINUTE))
        box.copy_in(history, STATE_DIR, user="condor")
    box.run("ownerfactor", "setup", "execute", *options)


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


def run_for(minutes: int, submit: Pool, ours: list[desktops.Desktop], peers: Sandbox) -> float:
    """Returns the script's CPU. Each host gets two jobs an hour, and the owner comes once."""
    script, start = 0.0, time.monotonic()
    for minute in range(minutes):
        script += float(peers.run("python3", "-c", TIMER, user="alice"))
        peers.run("python3", "-c", SCRAPE)
        for host in "abc" if minute % 60 in JOB_MINUTES else "":
            submit.submit(f'requirements = Machine == "{host}.pool.test"', script="sleep 300")
        if minute == TYPING_MINUTE:
            typists = [desktop.start_typing() for desktop in ours]
            time.sleep(30)
            for desktop, typist in zip(ours, typists, strict=True):
                desktop.box.run("kill", typist)
        time.sleep(max(0, start + (minute + 1) * MINUTE - time.monotonic()))
    return script


def report(box: Sandbox, helper: str, used: dict[str, float], script: float, minutes: int) -> None:
    print(f"StartLog: {used.pop('lines'):.0f} more lines than without ownerfactor")
    used["ownerfactor"] = used["sampler"] + used["session helper"] + used["crons and startd"]
    for name, ms in (used | {"script": script}).items():
        print(f"{name}: {ms * 60 / minutes:.0f} ms an hour; ratio {ms / script:.3f}")
    for name, pid in (("sampler", samplers(box)[0]), ("session helper", helper)):
        print(f"{name}: {resident_mib(box, pid):.1f} MiB")
    print(box.shell("grep 'job ownerfactor started' /var/log/condor/StartLog"))
    print(box.attempt("ownerfactor", "doctor").stdout)


def main(minutes: int = 65) -> None:
    with Network() as network:
        boxes = {n: network.add_desktop(n, booted=True, packages=PACKAGES).box for n in "abc"}
        peers = boxes["b"]
        for name, options in SETUPS.items():
            install(boxes[name], *options)
        start_peers(peers)
        network.start()
        for box in boxes.values():  # condor_procd reads every process, a desktop's too.
            desktops.prepare(box, "sway")
        time.sleep(6 * MINUTE)  # for the start's own work to end
        before = {name: meters(boxes[name], peers, None) for name in SETUPS}
        screens = {name: desktops.Desktop(box, "sway") for name, box in boxes.items()}
        helpers = {name: wait_for(screens[name].helpers, "a helper")[0] for name in SETUPS}
        script = run_for(minutes, network.submit, [screens[name] for name in SETUPS], peers)
        after = {name: meters(boxes[name], peers, helpers[name]) for name in SETUPS}
        for name, options in SETUPS.items():
            print("After setup execute", *options)
            used = {meter: now - before[name][meter] for meter, now in after[name].items()}
            report(boxes[name], helpers[name], used, script, minutes)
        exporter = resident_mib(peers, unit(peers, "peer-exporter", "MainPID"))
        print(f"node_exporter: {exporter:.1f} MiB")
        print(network.submit.box.run("condor_history", "-af", "LastRemoteHost", "JobStatus"))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
