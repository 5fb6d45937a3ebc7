#!/bin/sh
# live.sh LIVE_AD INTERVAL FILES ADDRESS_FILE UPDATE_TOOL
# Hands the sampler's live values to the startd after each sample, and has it tell the collector
# when there is news. It keeps FILES.fifo, which the sampler writes to, and FILES.refusal.

live_ad=$1 interval=$2 files=$3 address_file=$4 update_tool=$5
exec 2>/dev/null # A 23.9 startd would keep it all in memory, and never show it.

# The sampler changes the file's comment whenever there is news.
read_ad() {
    ad='' news=''
    while read -r line; do
        case $line in
        "#"*) news=$line ;;
        ?*) ad="$ad$line
" ;;
        esac
    done <"$live_ad"
}

# The sampler rewrites the file in place, so unless it has just done so, two readings must agree.
read_ad_at_any_time() {
    earlier=none
    until read_ad; [ "$news$ad" = "$earlier" ]; do earlier=$news$ad; done
}

# On some versions `update:true` pushes nothing, but the tool does, given any attribute.
push() {
    [ -z "$update_tool" ] || echo "OwnerFactorPush = undefined" |
        _CONDOR_STARTD_ADDRESS_FILE=$address_file "$update_tool" >"$files.refusal" 2>&1 || return
    : >"$files.refusal"
    pushed=$news
}

publish() {
    # Silence would leave the old values in force.
    printf %s "${ad:-OwnerPresent = undefined
OwnerLoad = undefined
OwnerKeepFree = false
}"
    if [ "$news" = "$pushed" ]; then
        echo -
    else
        echo - update:true
        push
    fi
}

seconds_up() {
    read -r now _ </proc/uptime
    now=${now%.*}
}

{ [ -p "$files.fifo" ] || mkfifo -m 600 "$files.fifo"; } && exec 3<>"$files.fifo"
# A startd that has just started has told the collector nothing. The first push may come before
# the other cron has printed, so a sample is pushed again once that has had time.
seconds_up
again=$((now + 10)) pushed=none
read_ad_at_any_time
while true; do
    publish
    if read -r _ <&3; then read_ad; else sleep "$interval" && read_ad_at_any_time; fi
    if [ -n "$again" ] && seconds_up && [ "$now" -ge "$again" ]; then again='' pushed=none; fi
done
