"""An HTCondor pool inside one sandbox."""

import json

from tests.sandbox.waiting import wait_for

CONFIG_DIR = "/etc/condor/config.d"
JOB_STATES = {1: "idle", 2: "running", 3: "removed", 4: "completed", 5: "held", 7: "suspended"}


class Pool:
    """A manager, a schedd and one startd, or the startds given to `add_startds`."""

    def __init__(self, box):
        self.box = box
        self._startds = 1

    def configure(self, text, name="20-site.conf"):
        """Add lines to a configuration file. The default is read before ownerfactor's files."""
        self.box.run("tee", "-a", f"{CONFIG_DIR}/{name}", input=f"{text}\n")

    def add_startds(self, **startds):
        """Replace the one startd: `add_startds(a={"NUM_CPUS": 2}, b={...})`.

        Each has the knobs given, and its history in /var/lib/ownerfactor-NAME.
        """
        daemons = " ".join(f"EP_{name}" for name in startds)
        lines = [
            f"DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD {daemons}",
            f"DC_DAEMON_LIST = + {daemons}",
        ]
        for name, knobs in startds.items():
            own = {
                "STARTD_NAME": name,
                "STARTD_LOG": f"$(LOG)/StartLog.{name}",
                "STARTD_ADDRESS_FILE": f"$(LOG)/.startd_address.{name}",
                "STARTD_CLAIM_ID_FILE": f"$(LOG)/.startd_claim_id.{name}",
                "EXECUTE": f"/var/lib/condor/execute.{name}",
                "OWNERFACTOR_STATE_DIR": f"/var/lib/ownerfactor-{name}",
            }
            self.box.run("install", "-d", "-o", "condor", "-g", "condor", own["EXECUTE"])
            lines += [f"EP_{name} = $(STARTD)", f"EP_{name}_ARGS = -local-name EP_{name}"]
            lines += [f"EP_{name}.{knob} = {value}" for knob, value in (own | knobs).items()]
        self.configure("\n".join(lines), "11-startds.conf")
        self._startds = len(startds)

    def start(self):
        """Start HTCondor, and wait until the collector knows the schedd and every startd."""
        self.start_daemons()
        wait_for(lambda: len(self._startd_births()) == self._startds, "the startds to report")
        wait_for(lambda: self.ads("Name", options=["-schedd"]), "the schedd to report")

    def start_daemons(self):
        if self.box.exists("/run/systemd/system"):
            self.box.run("systemctl", "start", "condor")
        else:
            self.box.spawn("condor_master", "-f")

    def restart(self):
        """`condor_restart`, waiting for every startd to come back."""
        before = self._startd_births()
        self.box.run("condor_restart")
        wait_for(
            lambda: len(self._startd_births() - before) == self._startds, "the startds to return"
        )

    def reconfig(self):
        self.box.run("condor_reconfig")

    def ads(self, *expressions, options=()):
        """For each slot in the collector, the evaluated expressions by their text.

        Undefined is None. With no answer from the collector the list is empty.
        """
        done = self.box.attempt("condor_status", *options, "-af:tV", *expressions)
        return [
            dict(zip(expressions, map(_value, line.split("\t")), strict=True))
            for line in done.stdout.splitlines()
            if done.returncode == 0
        ]

    def direct_ads(self, *expressions):
        """The same from the one startd itself, which is always current."""
        address = self.box.attempt("head", "-1", "/var/log/condor/.startd_address").stdout.strip()
        return self.ads(*expressions, options=["-direct", address]) if address else []

    def value(self, expression):
        """Its value in the first slot that the collector has, or None."""
        return next((ad[expression] for ad in self.ads(expression)), None)

    def submit(self, *lines, count=1, script="exec sleep 3600"):
        """Queue `count` jobs that run a shell script, as alice. Returns their ids."""
        name = self.box.run("mktemp", "/home/alice/job-XXXXXX", user="alice").strip()
        self.box.write(name, f"#!/bin/sh\n{script}\n", mode="755", user="alice")
        description = [
            f"executable = {name}",
            "initialdir = /home/alice",
            "request_memory = 32",
            "request_disk = 1024",
            *lines,
            f"queue {count}\n",
        ]
        reply = self.box.run("condor_submit", "-terse", user="alice", input="\n".join(description))
        cluster = reply.partition(".")[0]
        return [f"{cluster}.{process}" for process in range(count)]

    def jobs(self, *expressions):
        """By job id: `state` in words, and the evaluated expressions."""
        reply = self.box.run("condor_q", "-allusers", "-af:jtV", "JobStatus", *expressions)
        rows = (line.split("\t") for line in reply.splitlines())
        return {
            job.strip(): {
                "state": JOB_STATES.get(int(state)),
                **dict(zip(expressions, map(_value, values), strict=True)),
            }
            for job, state, *values in rows
        }

    def state(self, job):
        return self.jobs()[job]["state"]

    def wait_until(self, job, state):
        wait_for(lambda: self.state(job) == state, f"job {job} to be {state}")

    def startd_of(self, job):
        """The name of the startd on which the job runs, once it does."""
        self.wait_until(job, "running")
        return self.jobs("RemoteHost")[job]["RemoteHost"].split("@")[1]

    def remove(self, *jobs):
        self.box.run("condor_rm", *jobs)

    def logs(self, lines=40):
        """The end of each daemon's log, to explain a failure."""
        script = f"cd /var/log/condor; tail -n {lines} Master* StartLog* Negotiator* [Oo]wner*"
        return self.box.attempt("sh", "-c", script).stdout

    def _startd_births(self):
        ads = self.ads("MyAddress", "DaemonStartTime")
        return {(ad["MyAddress"], ad["DaemonStartTime"]) for ad in ads}


def _value(text):
    text = text.strip()
    try:
        return None if text == "undefined" else json.loads(text)
    except ValueError:
        return text
