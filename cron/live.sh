#!/bin/sh
# live.sh LIVE_AD INTERVAL MEMORY_FILE ADDRESS_FILE UPDATE_TOOL
# Hands the sampler's live values to the startd, and has it tell the collector when there is news.
# This runs at every sample, so it is not Python, and on most runs it starts no program.

live_ad=$1 interval=$2 memory=$3 address_file=$4 update_tool=$5
exec 2>/dev/null # A 23.9 startd would keep it all in memory, and never show it.

# Lines are `Name = undefined` or `Name = ifThenElse(time() < EXPIRY, VALUE, undefined)`.
read_ad() {
    ad='' flags='' expiry=0
    while read -r line; do
        [ "$line" ] && ad="$ad$line
"
        case $line in
        *" < "*) expiry=${line#* < } expiry=${expiry%%,*} ;;
        esac
        case $line in
        *", true,"* | *", false,"*) flags="$flags${line%% *}${line#*,}" ;;
        esac
    done <"$live_ad"
}

# The sampler rewrites the file in place, so read until two readings agree.
read_ad
until [ "$ad" = "${earlier-}" ]; do
    earlier=$ad
    read_ad
done

# Silence would leave the old values in force.
printf %s "${ad:-OwnerPresent = undefined
OwnerLoad = undefined
}"

# After a gap in sampling, as for sleep, the collector's copy may have expired.
read -r last_expiry last_flags <"$memory"
if [ "$flags" = "$last_flags" ] && [ "$expiry" -le $((last_expiry + 2 * interval + 10)) ]; then
    echo -
else
    # Before HTCondor 24.0.18, `update:true` pushes nothing. The tool does, given any attribute.
    echo - update:true
    echo "OwnerFactorPush = undefined" |
        _CONDOR_STARTD_ADDRESS_FILE=$address_file "$update_tool" >&2 || exit
fi
echo "$expiry $flags" >"$memory"
