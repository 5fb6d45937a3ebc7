#!/bin/sh
# live.sh LIVE_AD INTERVAL MEMORY ADDRESS_FILE UPDATE_TOOL [follow]
# Hands the sampler's live values to the startd, and has it tell the collector when there is news.
# With `follow` it does so after each sample. Drop-ins of the first release run it periodically.

live_ad=$1 interval=$2 memory=$3 address_file=$4 update_tool=$5 follow=$6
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

# On some versions `update:true` pushes nothing, but the tool does, given any attribute.
push() {
    [ -z "$update_tool" ] || echo "OwnerFactorPush = undefined" |
        _CONDOR_STARTD_ADDRESS_FILE=$address_file "$update_tool" >"$memory.refusal" 2>&1 || return
    : >"$memory.refusal"
    echo "$news" >"$memory"
}

publish() {
    # The sampler rewrites the file in place, so read until two readings agree.
    earlier=none
    until read_ad; [ "$news$ad" = "$earlier" ]; do earlier=$news$ad; done
    # Silence would leave the old values in force.
    printf %s "${ad:-OwnerPresent = undefined
OwnerLoad = undefined
}"
    read -r pushed <"$memory"
    if [ "$news" = "$pushed" ]; then
        echo -
    else
        echo - update:true
        push
    fi
}

if [ "$follow" ] && { [ -p "$memory.fifo" ] || mkfifo -m 600 "$memory.fifo"; }; then
    exec 3<>"$memory.fifo"
fi
publish
while [ "$follow" ] && { read -r _ <&3 || sleep "$interval"; }; do publish; done
