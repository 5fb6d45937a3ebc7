"""With this folder on PYTHONPATH, `pip --no-build-isolation` builds the rrdtool bindings anywhere.

Their setup.py needs a VERSION_ID in /etc/os-release, which Debian testing and unstable lack.
"""

import platform

_read = platform.freedesktop_os_release
platform.freedesktop_os_release = lambda: {"VERSION_ID": "", **_read()}
