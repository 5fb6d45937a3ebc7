#!/bin/sh
# live.sh STATE_DIR ADDRESS_FILE UPDATE_TOOL: hand the sampler's live values to the startd.
# This runs at every sample, which is why it is not Python.

exec 2>/dev/null # A 23.9 startd would keep it all in memory, and never show it.

# One read, since the sampler rewrites the file in place. Silence would leave old values in force.
ad=$(cat "$1/live.ad")
: "${ad:=OwnerPresent = undefined
OwnerLoad = undefined}"

# What matchmaking must hear of at once: lines like `Name = ifThenElse(time() < N, true, ...`.
now=$(date +%s)
news=known:
while read -r name _ _ _ until value _; do
    case $value in
    true, | false,) [ "$now" -lt "${until%,}" ] && news=$news$name=$value ;;
    esac
done <<AD
$ad
AD

pushed=
read -r pushed <"$1/live.pushed"
if [ "$news" = "$pushed" ]; then
    printf '%s\n-\n' "$ad"
    exit 0
fi

# Before HTCondor 24.0.18, `update:true` pushes nothing. The tool does, given any attribute.
printf '%s\n- update:true\n' "$ad"
echo "OwnerFactorPush = undefined" | _CONDOR_STARTD_ADDRESS_FILE=$2 "$3" >&2 &&
    echo "$news" >"$1/live.pushed"
