#!/bin/bash
# Debian 12 has no HTCondor. Run on Debian 13, this prints a tar file of its HTCondor that runs
# there too, since each program starts through Debian 13's loader, with Debian 13's libraries.
set -euo pipefail
mkdir -p /tmp/lent/opt/htcondor/{lib,programs}
cd /tmp/lent

programs=()
for file in $(dpkg -L condor | grep -E '^/usr/(s?bin|libexec/condor)/condor_\w*$'); do
    if head -c4 "$file" | grep -qa ELF; then programs+=("$file"); fi
done
ldd "${programs[@]}" | awk '/=> \// {print $3}' | sort -u |
    xargs cp -L -t opt/htcondor/lib /usr/bin/ld.so
cp -L "${programs[@]}" opt/htcondor/programs
for program in "${programs[@]}"; do
    install -D /dev/stdin ".$program" <<END
#!/bin/sh
exec /opt/htcondor/lib/ld.so --library-path /opt/htcondor/lib \\
    /opt/htcondor/programs/${program##*/} "\$@"
END
done
tar -c opt usr -C / etc/condor usr/share/condor var/{lib,log}/condor
