#!/bin/sh
# learn.sh OWNERFACTOR
# condor_master runs this on an access point. Each pass is a process, so it gives its memory back.

trap '' HUP # The master passes on each condor_reconfig.
while sleep 10; do # The schedd may have only just started.
    "$1" learn --if-due
    sleep 50
done
