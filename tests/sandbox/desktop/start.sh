#!/bin/bash
# start.sh sway|xfce|gnome|kde: be that desktop, with its stock settings but no screen.
# ~/desktop.env appears when it has come as far as its autostart programs.
cd || exit
exec >desktop.log 2>&1
export DBUS_SESSION_BUS_ADDRESS=unix:path=$XDG_RUNTIME_DIR/bus LANG=C.UTF-8 NO_AT_BRIDGE=1

mkdir -p .config/autostart .config/sway
cat >announce <<'SCRIPT'
env | grep -E '^(DISPLAY|XAUTHORITY|WAYLAND_DISPLAY|SWAYSOCK|DBUS_SESSION.*|XDG_.*)=' >~/desktop.new
mv ~/desktop.new ~/desktop.env
SCRIPT
printf '%s\n' '[Desktop Entry]' Type=Application Name=announce "Exec=sh $HOME/announce" \
    >.config/autostart/announce.desktop

# compositor UNIT COMMAND [VARIABLE]
compositor() {
    mkdir -p ".config/systemd/user/$1.d"
    printf '%s\n' '[Service]' ExecStart= "ExecStart=$2" "Environment=${3:-A=1}" \
        >".config/systemd/user/$1.d/no-screen.conf"
    systemctl --user daemon-reload
}

case $1 in
sway)
    printf '%s\n' 'include /etc/sway/config' 'exec sh ~/announce' >.config/sway/config
    export XDG_CURRENT_DESKTOP=sway WLR_BACKENDS=headless WLR_RENDERER=pixman
    WLR_LIBINPUT_NO_DEVICES=1 sway
    ;;
xfce)
    export XDG_CURRENT_DESKTOP=XFCE DISPLAY=:$((UID % 100)) XAUTHORITY=$HOME/.Xauthority
    xauth add "$DISPLAY" . "$(mcookie)"
    server=(Xvfb)
    [ "$XDG_SEAT" ] || server=(Xtigervnc -localhost -SecurityTypes None)
    "${server[@]}" "$DISPLAY" -auth "$XAUTHORITY" -nolisten tcp -noreset &
    until xset q >/dev/null; do sleep 0.2; done
    dbus-update-activation-environment --systemd DISPLAY XAUTHORITY
    xfce4-session
    kill $!
    ;;
gnome)
    compositor org.gnome.Shell@wayland.service '/usr/bin/gnome-shell --headless --virtual-monitor 800x600'
    gsettings set org.gnome.desktop.interface enable-animations false
    gsettings set org.gnome.shell welcome-dialog-last-shown-version 999
    XDG_CURRENT_DESKTOP=GNOME gnome-session --session=gnome
    ;;
kde)
    compositor plasma-kwin_wayland.service '/usr/bin/kwin_wayland_wrapper --xwayland --virtual' \
        KWIN_WAYLAND_NO_PERMISSION_CHECKS=1
    XDG_CURRENT_DESKTOP=KDE QT_QUICK_BACKEND=software startplasma-wayland
    ;;
esac
