"""The Debian package, through apt, on machines that have never had it."""

import csv
import json
import re
import subprocess
from importlib.metadata import requires, version
from pathlib import Path

import pytest
from dateutil.parser import isoparse

from ownerfactor.cli import COMMANDS
from tests.packaging.builds import DEPENDS, FETCHED, apt, apt_install
from tests.sandbox import Pool, Sandbox, stays, wait_for

LENGTHS = "/var/lib/ownerfactor-submit/lengths.map"
SYNTHETIC_WEEKS = """
    { echo machine,start,end,state
      for day in $(seq 20 -1 1); do
          at=$(date -d "$day days ago" +%F)
          echo "pc,${at}T00:00Z,${at}T09:00Z,free"
          echo "pc,${at}T09:00Z,${at}T17:00Z,owner"
          echo "pc,${at}T17:00Z,${at}T23:59Z,free"
      done; } >made-up.csv
    ownerfactor import made-up.csv
"""
LEFT_BEHIND = r"""
    find /etc /usr /var /run/lock/ \( -iname '*ownerfactor*' -o -name 'history.v*' \) -prune \
        ! -path '/var/log/journal/*'
"""


@pytest.fixture
def trixie(as_root):
    """A pool under systemd."""
    with Sandbox(booted=True, fetched=FETCHED, installed=False) as box:
        box.run("rm", "/usr/sbin/policy-rc.d")
        yield Pool(box)
        print(Pool(box).logs())


@pytest.fixture
def bookworm(as_root):
    """A pool with no systemd."""
    with Sandbox(installed=False) as lender:
        script = Path(__file__).with_name("lend-htcondor.sh").read_text()
        htcondor = subprocess.check_output(lender.command("bash", "-c", script))
    with Sandbox(bare="bookworm", fetched=FETCHED) as box:
        box.shell("useradd --system condor; useradd --create-home alice")
        subprocess.run(box.command("tar", "-x", "-C", "/"), input=htcondor, check=True)
        box.shell("install -d -o condor -g condor /run/condor /run/lock/condor")
        yield Pool(box)
        print(Pool(box).logs())


def samplers(box):
    """The ids of the running samplers. A bare Debian has no pgrep."""
    script = r"grep -lazx sample /proc/[0-9]*/cmdline | xargs -r grep -lz 'ownerfactor$'"
    return box.attempt("sh", "-c", script).stdout.split()


def the_sampler(box):
    """It has a twin for as long as it forks to rebuild the archive."""
    return wait_for(lambda: len(found := samplers(box)) == 1 and found[0], "one sampler")


def learners(box):
    """The path of the script of each one that runs."""
    script = r"grep -ahzx '/.*/learn[.]sh' /proc/[0-9]*/cmdline | xargs -0r -n1"
    return box.attempt("sh", "-c", script).stdout.split()


def status(box):
    return json.loads(box.run("ownerfactor", "status", "--json"))


def recorded(box):
    """Each interval's state, minute and length. The archive does not say where in the minute."""
    rows = box.attempt("ownerfactor", "export", "--format=intervals").stdout.splitlines()
    return [
        (row["state"], row["start"][:16], isoparse(row["end"]) - isoparse(row["start"]))
        for row in csv.DictReader(rows)
        if row["state"] != "off"
    ]


def test_it_depends_on_every_python_dependency():
    needed = (re.match(r"(?:python-)?([\w-]+)", line) for line in requires("ownerfactor"))
    names = {match[1] for match in needed if "extra ==" not in match.string}
    # The one comes with HTCondor itself, and the other is compiled into our package.
    elsewhere = {"htcondor", "rrdtool-bindings"}
    assert names - set(re.findall(r"python3-([\w-]+)", DEPENDS)) == elsewhere


@pytest.mark.parametrize("release", ["bookworm", "trixie"])
def test_apt_alone_makes_it_work_on_a_minimal_debian(as_root, dist_for, release):
    with Sandbox(bare=release, fetched=FETCHED) as box:
        apt_install(box, dist_for(release))
        assert box.attempt("sh", "-c", "command -v cc || command -v pip").stdout == ""
        assert not samplers(box) and not box.exists("/var/lib/ownerfactor")
        box.shell(f"""
            mkdir /tmp/work; cd /tmp/work
            {SYNTHETIC_WEEKS}
            ownerfactor sample --interval 1 --count 2
            ownerfactor graph -o graph.png
            ownerfactor report -o report.html
            ownerfactor backup -o backup.gz
            ownerfactor restore backup.gz --state-dir restored
            sed s/^pc/other/ made-up.csv >other.csv
            ownerfactor replay made-up.csv other.csv --timezone UTC
            ownerfactor setup execute --print
            ownerfactor-session --help
            ownerfactor-cron >ad
        """)
        assert 'OwnerFactorStatus = "ok"' in box.read("/tmp/work/ad")
        assert status(box)["OwnerFactor30d"] == pytest.approx(2 / 3, abs=0.01)
        assert box.shell("head -c4 /tmp/work/graph.png | tail -c3") == "PNG"

        # Ours and Debian's own bindings leave each other alone.
        apt(box, "install python3-rrdtool")
        ours = box.run("head", "-1", "/usr/bin/ownerfactor").removeprefix("#!").split()
        where = ("-c", "import rrdtool; print(rrdtool.__file__)")
        assert box.run(*ours, *where).startswith("/usr/lib/ownerfactor/")
        assert box.run("/usr/bin/python3", *where).startswith("/usr/lib/python3/")

        apt(box, "purge ownerfactor")
        assert box.shell(LEFT_BEHIND) == ""


@pytest.mark.parametrize("release", ["bookworm", "trixie"])
def test_install_removal_and_purge(request, release, dist_for):
    pool = request.getfixturevalue(release)
    box = pool.box
    pool.start()
    apt_install(box, dist_for(release))
    assert not samplers(box) and not box.exists("/var/lib/ownerfactor")
    assert pool.value("OwnerFactor") is None

    options = ("--interval=1", "--state-dir=/srv/my history", "--owner=alice")
    box.run("ownerfactor", "setup", "execute", *options)
    box.run("ownerfactor", "setup", "manager")
    box.run("ownerfactor", "setup", "submit")
    wait_for(lambda: pool.value("OwnerFactorVersion") == version("ownerfactor"), "the ad")
    wait_for(lambda: box.exists(LENGTHS), "the learner's first pass")
    (job,) = pool.submit()
    pool.wait_until(job, "running")
    start = pool.jobs("JobCurrentStartDate")[job]

    apt(box, "remove ownerfactor")
    wait_for(lambda: not samplers(box) + learners(box), "the sampler and the learner to end")
    assert "ownerfactor" not in box.run("condor_config_val", "-summary").lower()
    assert pool.jobs("JobCurrentStartDate")[job] == start
    pool.remove(job)
    pool.wait_until(*pool.submit(), "running")
    wait_for(lambda: pool.value("OwnerFactor") is None, "the ad to go")
    assert box.exists("/srv/my history/history.v1.rrd")

    box.write("/srv/my history/chances.cache", "derived from the history")
    box.write("/srv/my history/notes.txt", "the admin's own")
    apt(box, "purge ownerfactor")
    assert box.run("ls", "-A", "/srv/my history") == "notes.txt\n"
    assert box.shell(LEFT_BEHIND) == ""


@pytest.mark.parametrize("release", ["bookworm", "trixie"])
def test_an_upgrade_keeps_the_history_an_opt_out_and_the_queue(
    request, release, last_release, dist_for
):
    pool = request.getfixturevalue(release)
    box = pool.box
    pool.configure("NUM_CPUS = 4")
    pool.start()
    apt_install(box, last_release)
    box.run("ownerfactor", "setup", "execute", "--interval=1", "--owner=alice")
    box.shell(f"cd /tmp; {SYNTHETIC_WEEKS}")
    box.run("ownerfactor", "setup", "manager")
    box.run("ownerfactor", "setup", "submit")
    box.run("ownerfactor", "mine", "opt-out", user="alice")
    wait_for(lambda: box.exists("/var/lib/ownerfactor-submit/bars.rules"), "the old learner")
    (gated,) = pool.submit("+ExpectedRuntime = 86400")
    (running,) = pool.submit("+ExpectedRuntime = 86400", "+OwnerGate = false")
    pool.wait_until(running, "running")
    stays(lambda: pool.state(gated) == "idle", "the gate holds the job back", 7)
    start, sampler = pool.jobs("JobCurrentStartDate")[running], the_sampler(box)
    history = recorded(box)
    assert len(history) >= 60

    assert "mend that" not in apt_install(box, dist_for(release))
    wait_for(lambda: samplers(box) and sampler not in samplers(box), "a new sampler")
    wait_for(lambda: box.exists(LENGTHS), "the new learner's first pass")
    new_learner = "/usr/lib/python3/dist-packages/ownerfactor/submit/learn.sh"
    wait_for(lambda: learners(box) == [new_learner], "the old learner to end")
    (new,) = pool.submit()
    pool.wait_until(gated, "running")
    pool.wait_until(new, "running")
    assert pool.jobs("OwnerLength")[new]["OwnerLength"] > 0
    assert pool.jobs("JobCurrentStartDate")[running] == start
    assert "opted out" in box.run("ownerfactor", "mine", user="alice")
    assert recorded(box) == history
    for role in ("execute", "manager", "submit"):
        assert box.run("ownerfactor", "setup", role).endswith("unchanged\n")

    opted_in = int(box.run("date", "+%s"))
    box.run("ownerfactor", "mine", "opt-in", user="alice")
    wait_for(lambda: status(box).get("OwnerSampleTime", 0) > opted_in, "sampling to go on")
    assert status(box)["OwnerSampleInterval"] == 1

    if release == "trixie":  # An upgrade does not undo an admin's decision to stop recording.
        box.run("systemctl", "disable", "--now", "ownerfactor")
        apt(box, "reinstall ./ownerfactor*.deb")
        assert not samplers(box)


def test_it_is_refused_beside_another_python(as_root, dist_for):
    with Sandbox(bare="trixie", fetched=FETCHED) as box:
        with pytest.raises(AssertionError, match=r"python3 \(<+ 3.12\)"):
            apt_install(box, dist_for("bookworm"))
        assert not box.exists("/usr/bin/ownerfactor")


def test_lintian_the_manuals_and_completion(tools_box, dist):
    box = tools_box
    apt_install(box, dist)
    box.shell("lintian --fail-on error,warning /srv/dist/*.deb", user="alice")
    manual = box.run("man", "ownerfactor", env={"MANWIDTH": 200})
    assert [name for name in COMMANDS if f"ownerfactor {name}" not in manual] == []
    assert "--state-dir" in box.run("man", "ownerfactor-cron")
    assert "idle" in box.run("man", "ownerfactor-session")
    complete = """
        source /usr/share/bash-completion/bash_completion
        source /usr/share/bash-completion/completions/ownerfactor
        COMP_WORDS=(ownerfactor "$@") COMP_CWORD=$#
        $(complete -p ownerfactor | grep -oP '(?<=-F )\\S+')
        echo "${COMPREPLY[@]}"
    """
    assert box.run("bash", "-c", complete, "-", "setup", "exe") == "execute\n"
    assert box.run("bash", "-c", complete, "-", "setup", "execute", "--exa") == "--exact\n"
    box.run("zsh", "-n", "/usr/share/zsh/vendor-completions/_ownerfactor")
