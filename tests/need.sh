# Sourced by the scripts that install Debian packages.

# Usage: need PROBE PACKAGE. PROBE is a program, or a pattern of absolute paths.
need() {
    if command -v "$1" >/dev/null; then return; fi
    # A program's name is no pattern: `cmake` is also a folder of the checkout.
    if [[ $1 == /* ]] && compgen -G "$1" >/dev/null; then return; fi
    if ! command -v apt-get >/dev/null; then
        echo "$0: please install your distribution's equivalent of Debian's $2" >&2
        exit 1
    fi
    local as_root=()
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    [ -n "${updated:-}" ] || "${as_root[@]}" apt-get update -qq
    updated=1
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$2" >/dev/null
}
