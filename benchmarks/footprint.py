"""CPU and memory beside the peers, on a real startd, with 12 synthetic weeks of history.

As root, from the top of the checkout: python -m benchmarks.footprint [peers|scale|login|memory]...
"""

import shlex
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psutil

from ownerfactor.history.store import fill_history
from ownerfactor.levels import MINUTE
from tests.sandbox import Pool, Sandbox, wait_for
from tests.synthetic import office_desktop

PEERS = ("collectd-core", "prometheus-node-exporter", "rrdtool")
STATE = "/var/lib/ownerfactor"
SECONDS = 90
PYTHON = "/opt/ownerfactor/bin/python"
AS_SETUP_RUNS_IT = ("env", "MALLOC_MMAP_THRESHOLD_=131072")

QUERY = """read -r address </var/log/condor/.startd_address
set -- $(condor_status -direct "$address" -af 'State == "Owner" ? 1 : 0')"""
COLLECTD = """
Interval 1
BaseDir "/tmp"
LoadPlugin cpu
LoadPlugin load
LoadPlugin users
LoadPlugin memory
LoadPlugin rrdtool
LoadPlugin exec
<Plugin exec>
  Exec "condor" "/srv/collectd.sh"
</Plugin>
"""
SHELL_CRON = f"""#!/bin/sh
{QUERY}
rrdtool update /tmp/peer.rrd "N:$1:1"
rrdtool graph /dev/null -s -30d DEF:o=/tmp/peer.rrd:owner:AVERAGE VDEF:m=o,AVERAGE PRINT:m:%lf
"""
PEER_RRD = """rrdtool create /tmp/peer.rrd -s 60 DS:owner:GAUGE:120:0:1 DS:seen:GAUGE:120:0:1 \
    RRA:AVERAGE:0.5:1:20160 RRA:AVERAGE:0.5:15:17472 RRA:AVERAGE:0.5:60:17520"""
SCRAPER = """import time, urllib.request
while True:
    time.sleep(1)
    urllib.request.urlopen("http://127.0.0.1:9100/metrics").read()"""
TIMER = """import resource, subprocess, sys, time
for _ in range(int(sys.argv[1])):
    subprocess.run(sys.argv[2:], check=True, stdout=subprocess.DEVNULL)
    time.sleep(1)
print(1000 * sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) / int(sys.argv[1]))"""


@contextmanager
def desktop(configuration: str = "", booted: bool = False) -> Iterator[Sandbox]:
    with Sandbox(booted, PEERS) as box, tempfile.TemporaryDirectory() as history:
        pool = Pool(box)
        pool.configure(f"use POLICY:DESKTOP\nUPDATE_INTERVAL = 300\n{configuration}")
        pool.start()
        fill_history(Path(history), office_desktop(12, int(time.time()), step=MINUTE))
        box.copy_in(history, STATE, user="condor")
        yield box


def start(box: Sandbox, *command: str, user: str = "condor") -> psutil.Process:
    pid = str(box.spawn(*command, user=user))
    return next(p for p in box.processes() if _pid_inside(p) == pid)


def _pid_inside(process: psutil.Process) -> str:
    try:
        status = Path(f"/proc/{process.pid}/status").read_text()
    except OSError:
        return ""
    return status.partition("NSpid:")[2].partition("\n")[0].split()[-1]


def start_sampler(box: Sandbox) -> psutil.Process:
    sampler = start(box, *AS_SETUP_RUNS_IT, "ownerfactor", "sample", "--interval=1")
    wait_for(lambda: box.exists(f"{STATE}/sampler.json"), "a sample")
    assert "startd" not in box.read(f"{STATE}/sampler.json").partition("faults")[2].split('"')
    return sampler


def cpu_ms(process: psutil.Process) -> float:
    return 1000 * sum(process.cpu_times()[:4])


def samples(box: Sandbox) -> int:
    return int(box.run("stat", "-c%s", f"{STATE}/journal.v1.bin")) // 196


def ms_a_sample(box: Sandbox, sampler: psutil.Process, seconds: int) -> float:
    count, cpu = samples(box), cpu_ms(sampler)
    time.sleep(seconds)
    return (cpu_ms(sampler) - cpu) / (samples(box) - count)


def ms_a_run(box: Sandbox, command: str, runs: int = SECONDS) -> float:
    """Once a second, like the daemons, so that caches are as warm for one as for another."""
    return float(box.run(PYTHON, "-c", TIMER, runs, *shlex.split(command), user="condor"))


def peers() -> None:
    with desktop() as box:
        put = 'echo "PUTVAL box/condor/gauge N:$1"; echo >>/tmp/collectd-runs'
        box.write("/srv/collectd.sh", f"#!/bin/sh\n{QUERY}\n{put}\n", mode="755")
        box.write("/srv/collectd.conf", COLLECTD)
        box.write("/srv/cron.sh", SHELL_CRON, mode="755")
        box.shell(PEER_RRD, user="condor")
        sampler = start_sampler(box)
        collectd = start(box, "collectd", "-f", "-C", "/srv/collectd.conf", user="root")
        only = [f"--collector.{name}" for name in ("disable-defaults", "cpu", "loadavg", "meminfo")]
        listen = "--web.listen-address=127.0.0.1:9100"
        exporter = start(box, "prometheus-node-exporter", listen, *only)
        box.spawn(PYTHON, "-c", SCRAPER)
        time.sleep(5)

        cron = f"ownerfactor-cron --state-dir {STATE} --update-interval 300 --period 300"
        assert "OwnerFreeChance" in box.shell(cron, user="condor")
        (script,) = box.shell("ls /opt/ownerfactor/lib/*/*/ownerfactor/cron/live.sh").split()
        live = f"sh {script} {STATE}/live.ad 60 /tmp/live /dev/null true"
        commands = {"shell": "/srv/cron.sh", "cron": cron, "live": live}

        runs, cpu = len(box.read("/tmp/collectd-runs")), cpu_ms(collectd)
        with ThreadPoolExecutor(len(commands)) as threads:
            timers = {name: threads.submit(ms_a_run, box, run) for name, run in commands.items()}
            ours = ms_a_sample(box, sampler, SECONDS)
        ms = {name: timer.result() for name, timer in timers.items()}
        theirs = (cpu_ms(collectd) - cpu) / (len(box.read("/tmp/collectd-runs")) - runs)
        print(f"CPU a sample: {ours:.1f} ms; collectd {theirs:.1f} ms; ratio {ours / theirs:.2f}")
        mib, peer_mib = (p.memory_info().rss / 2**20 for p in (sampler, exporter))
        print(f"Resident: {mib:.1f} MiB; node_exporter {peer_mib:.1f}; ratio {mib / peer_mib:.2f}")

        ms["refit"] = ms_a_run(box, f"sh -c 'rm {STATE}/forecast.cache; {cron}'", 5)
        sampler.terminate()
        sampler.wait()
        repair = f"rm {STATE}/seal*; ownerfactor sample --interval=1 --count=1"
        rebuild = ms_a_run(box, f"sh -c '{repair}'", 3)
    hour = 60 * (ours + ms["live"]) + 12 * ms["cron"] + ms["refit"] / 24 + rebuild / 167
    print(
        f"CPU an hour: {hour:.0f} ms; shell script {60 * ms['shell']:.0f} ms; "
        f"ratio {hour / (60 * ms['shell']):.2f}\n"
        f"  a run: shell script {ms['shell']:.1f}, cron {ms['cron']:.1f}, live cron "
        f"{ms['live']:.1f}, daily refit {ms['refit']:.0f}, weekly rebuild {rebuild:.0f} ms"
    )


def scale() -> None:
    with desktop() as box:
        sampler, running = start_sampler(box), 0
        for processes in (500, 5000):
            box.shell(f"for _ in $(seq {processes - running}); do sleep 999 &>/dev/null & done")
            running = processes
            print(f"{processes} other processes: {ms_a_sample(box, sampler, 40):.1f} ms a sample")
    for slots in (25, 250):
        with desktop(f"NUM_CPUS = {slots}\nuse FEATURE:StaticSlots") as box:
            print(f"{slots} slots: {ms_a_sample(box, start_sampler(box), 40):.1f} ms a sample")


def login() -> None:
    """Under systemd. A graphical session has the sampler ask logind whether it is idle."""
    with desktop(booted=True) as box:
        box.run("systemctl", "stop", "collectd", "prometheus-node-exporter")
        sampler = start_sampler(box)
        alone = ms_a_sample(box, sampler, 40)
        session = ("-E", "XDG_SESSION_TYPE=wayland", "-E", "XDG_SESSION_CLASS=user")
        box.run("systemd-run", "--uid=alice", "-p", "PAMName=login", *session, "sleep", "999")
        wait_for(lambda: "does not tell logind" in box.read(f"{STATE}/sampler.json"), "the login")
        ms = ms_a_sample(box, sampler, 40)
        print(f"Logged in: {ms:.1f} ms a sample; nobody {alone:.1f} ms; ratio {ms / alone:.2f}")


def memory() -> None:
    with desktop() as box:
        box.write("/srv/long_run.py", Path(__file__).with_name("long_run.py").read_text())
        command = (*AS_SETUP_RUNS_IT, PYTHON, "/srv/long_run.py")
        print(box.run(*command, user="condor", timeout=3600), end="")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (peers, scale, login, memory)}
    for name in sys.argv[1:] or parts:
        parts[name]()
