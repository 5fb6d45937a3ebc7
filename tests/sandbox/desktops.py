"""Real desktops with no screen, each in a real PAM and logind session. Needs a booted sandbox."""

from pathlib import Path

from tests.sandbox.waiting import wait_for

_COMMON = "dbus-user-session mpv python3-jeepney"
PACKAGES = {
    name: f"{_COMMON} {packages}".split()
    for name, packages in {
        "sway": "sway swaylock wtype",
        "xfce": "xvfb xauth xdotool x11-xserver-utils xfce4-session xfwm4 xfce4-settings "
        "xfce4-screensaver tigervnc-standalone-server",
        "gnome": "gnome-shell gnome-session gnome-settings-daemon gdm3 xwayland libgl1-mesa-dri "
        "libglib2.0-bin",
        "kde": "kwin-wayland plasma-workspace",
    }.items()
}
_SCRIPTS = Path(__file__).with_name("desktop")
_VIDEO = "av://lavfi:testsrc=size=160x120:rate=2"
_NO_REAL_SUSPEND = "[Service]\nType=oneshot\nExecStart=sh -c 'sleep 4; touch /run/woke'\n"
AT_THE_SCREEN = ("XDG_SEAT=seat0",)


def prepare(box, kind):
    """What a machine with that desktop has running before anyone logs in."""
    box.copy_in(_SCRIPTS, "/opt/desktop")
    box.run("systemctl", "mask", "sleep.target", "suspend.target")
    if kind == "gnome":  # Its lock screen needs GDM, whose own login screen cannot run here.
        box.write("/usr/share/xsessions/none.desktop", "[Desktop Entry]\nName=x\nExec=true\n")
        # Each try at a login screen would take the seat from the user.
        box.write("/etc/pam.d/gdm-launch-environment", "auth requisite pam_deny.so\n")
        box.run("systemctl", "restart", "gdm")


def sleep_and_wake(box):
    """logind goes through a whole suspend, in which stand-ins take the kernel's part."""
    box.write("/etc/systemd/system/systemd-suspend.service", _NO_REAL_SUSPEND)
    box.shell("""
        rm -f /run/woke
        mount -t tmpfs tmpfs /sys/power
        echo freeze >/sys/power/state
        systemctl unmask suspend.target
        systemctl suspend --check-inhibitors=no
    """)
    wait_for(lambda: box.exists("/run/woke"), "the machine to wake")


class Desktop:
    """Logs in at once. With no `place` it has no seat, and XFCE then runs in a VNC server."""

    def __init__(self, box, kind, user="alice", place=AT_THE_SCREEN, session_type=None):
        self.box, self.kind, self.user = box, kind, user
        self._unit, self._ready = f"desktop-{user}", f"/home/{user}/desktop.env"
        box.shell(f"id {user} || useradd --create-home {user}; rm -f {self._ready}")
        session_type = session_type or ("x11" if kind == "xfce" else "wayland")
        variables = (f"XDG_SESSION_TYPE={session_type}", "XDG_SESSION_CLASS=user", *place)
        box.run(
            *("systemd-run", "--collect", f"--unit={self._unit}", f"--uid={user}"),
            *("--property=PAMName=login", *(f"--setenv={text}" for text in variables)),
            *("bash", "/opt/desktop/start.sh", kind),
        )
        wait_for(lambda: box.exists(self._ready), f"{kind} to start", 240)
        self._env = dict(line.split("=", 1) for line in box.read(self._ready).splitlines())

    def run(self, *command):
        return self.box.run(*command, user=self.user, env=self._env)

    def spawn(self, *command):
        return self.box.spawn(*command, user=self.user, env=self._env, log=f"/tmp/{self.user}.log")

    def start_typing(self):
        """Each of these returns the id of a process, to kill."""
        return self.spawn("/usr/bin/python3", "/opt/desktop/typist.py", self.kind)

    def start_video(self):
        output = "x11" if self.kind == "xfce" else "wlshm"
        return self.spawn("mpv", "--really-quiet", "--no-audio", f"--vo={output}", _VIDEO)

    def lock(self):
        if self.kind == "sway":
            self.spawn("swaylock")
        else:
            self.box.run("loginctl", "lock-sessions")

    def unlock(self):
        if self.kind == "sway":
            self.box.run("pkill", "-USR1", "-x", "swaylock")
        else:
            self.box.run("loginctl", "unlock-sessions")

    def log_out(self):
        """As from the menu: the desktop ends, and nothing else is killed for it."""
        command = {
            "sway": "swaymsg exit",
            "xfce": "xfce4-session-logout --logout --fast",
            "gnome": "gnome-session-quit --logout --no-prompt --force",
            "kde": "busctl --user call org.kde.Shutdown /Shutdown org.kde.Shutdown logout",
        }
        self.box.attempt(*command[self.kind].split(), user=self.user, env=self._env)

    def helpers(self):
        found = self.box.attempt("pgrep", "-u", self.user, "-f", "python.*/ownerfactor-session")
        return found.stdout.split()
