"""This checkout as an admin gets it: a copy of its files, and the package built from them."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.sandbox.layers import CHECKOUT

_CONTROL = (CHECKOUT / "packaging/deb/control").read_text().replace("@PYTHON@", "python3")
DEPENDS = re.findall("^Depends: (.*)", _CONTROL, re.M)[0]
FETCHED = f"{DEPENDS}, python3-rrdtool"
COMPILER = ("gcc", "libc6-dev", "librrd-dev", "python3-dev")
# One layer for all the tests of packaging, since each layer takes a while to build.
TOOLS = (
    "ansible-core",
    "bash-completion",
    "curl",
    "lintian",
    "prometheus-node-exporter",
    "promtool",
    "python3-apt",
    "zsh",
)


def copy_source(target):
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listing, cwd=CHECKOUT)
    target.mkdir()
    copy = ["xargs", "-0", "cp", "--parents", "-t", target]
    subprocess.run(copy, input=names, cwd=CHECKOUT, check=True)
    return target


def build_packages(source, on_target=(), **variables):
    """The dist/ that scripts/package would make in `source`."""
    variables["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    command = [source / "packaging/deb/build", source / "dist", *on_target]
    subprocess.run(command, env=os.environ | variables, check=True)
    return source / "dist"


def apt_install(box, dist):
    box.run("rm", "-rf", "/srv/dist")
    box.copy_in(dist, "/srv/dist")
    return apt(box, "install ./ownerfactor*.deb")


def apt(box, words):
    script = f"cd /srv/dist; DEBIAN_FRONTEND=noninteractive apt-get -y {words} 2>&1"
    return box.shell(script)
