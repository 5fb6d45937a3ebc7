#!/bin/bash
# launch.sh plain|booted LAYERS NAME: hold a throwaway Debian root open until standard input closes.
#
# It has its own mounts, processes, host name, terminals and loopback-only network, and all its
# writes go to memory. So nothing outlives the test, even one that is killed.
set -euo pipefail
mode=$1 layers=$2 name=$3 stage=${4:-outside}
root=/mnt/root

outside() {
    if [ "$mode" = booted ]; then
        # systemd gets a cgroup of its own to manage.
        local mount
        mount=$(findmnt --noheadings --first-only --types cgroup2 --output TARGET)
        cgroup=$mount$(sed -n 's/^0:://p' /proc/self/cgroup)/ownerfactor-test-$$
        mkdir "$cgroup"
        trap 'find "$cgroup" -depth -type d -delete' EXIT
    fi
    (
        [ "$mode" = plain ] || echo 0 >"$cgroup/cgroup.procs"
        exec unshare --mount --uts --ipc --net --cgroup --pid --fork --kill-child --mount-proc \
            bash "$0" "$mode" "$layers" "$name" inside
    )
}

inside() {
    mount -t tmpfs -o mode=755 tmpfs /mnt
    mkdir /mnt/upper /mnt/work $root
    mount -t overlay overlay -o "lowerdir=$layers,upperdir=/mnt/upper,workdir=/mnt/work" $root
    # Every HTCondor program retries DNS for a minute unless it finds its own name here.
    echo "$name" >$root/etc/hostname
    echo "127.0.0.1 $name localhost" >$root/etc/hosts
    if [ -d $root/etc/condor ]; then
        cp "$(dirname "$0")/pool.conf" $root/etc/condor/config.d/10-test-pool.conf
    fi
    ip link set lo up
    "$mode"
    echo ready
    # As process 1 this shell also reaps orphans, and its exit ends everything.
    read -r _ || true
}

plain() {
    hostname "$name"
    mount -t proc proc $root/proc
    mount --bind -o ro $root/proc/sys $root/proc/sys
    mount -t sysfs -o ro sysfs $root/sys
    mount -t tmpfs -o mode=755 tmpfs $root/dev
    cp -a /dev/{null,zero,full,random,urandom,tty,fd,stdin,stdout,stderr} $root/dev
    mkdir -m 1777 $root/dev/{pts,shm}
    mount -t devpts -o newinstance,ptmxmode=666,mode=620,gid=5 devpts $root/dev/pts
    ln -s pts/ptmx $root/dev/ptmx
    cd $root
    pivot_root . mnt
    hash -r
    umount --lazy /mnt
    [ ! -d /etc/condor ] || install -d -o condor -g condor /run/condor /run/lock/condor
}

booted() {
    mount -t tmpfs tmpfs /run
    mount -t tmpfs tmpfs /sys/fs/cgroup
    mount -t cgroup2 cgroup2 /sys/fs/cgroup
    # Tests start HTCondor themselves, once they have configured it.
    rm -f $root/etc/systemd/system/multi-user.target.wants/condor.service
    # The network is private already. With --private-network, /proc/sys/net would be writable.
    systemd-nspawn --quiet --directory $root --machine "$name" --boot --resolv-conf=off \
        --register=no --keep-unit --link-journal=no --timezone=off --console=pipe </dev/null >&2 &
}

"$stage"
