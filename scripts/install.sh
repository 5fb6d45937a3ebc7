# Sourced by scripts/try and scripts/test, from the top of the checkout.

# need_packages NAME...: install those Debian packages that are missing, saying so first.
need_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "There is no apt-get here. If a step fails, install your system's: $*" >&2
        return
    fi
    local package missing=() sudo=()
    for package; do
        [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *"ok installed" ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing with apt-get, as root: ${missing[*]}" >&2
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# need_venv [EXTRAS]: install this checkout into .venv, and put that first on PATH.
need_venv() {
    # The rrdtool bindings come only as C source.
    need_packages gcc libc6-dev librrd-dev python3-dev python3-venv fonts-dejavu-core ca-certificates
    [[ -x .venv/bin/pip ]] || python3 -m venv .venv
    echo "Installing ownerfactor into .venv" >&2
    local install=(.venv/bin/pip install --quiet --disable-pip-version-check)
    "${install[@]}" "setuptools>=77.0.3"
    # gcc 14 refuses the bindings' source without this flag, except on Debian 13.
    CFLAGS="${CFLAGS:-} -Wno-error=incompatible-pointer-types" PYTHONPATH=$PWD/packaging/rolling \
        "${install[@]}" --no-build-isolation --editable ".${1:-}"
    PATH=$PWD/.venv/bin:$PATH
}
