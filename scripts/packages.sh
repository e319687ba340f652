# shellcheck shell=bash
# Sourced by the other scripts.

# Installs those of the named Debian packages that are missing.
install_packages() {
    local missing=() package sudo=()
    for package in "$@"; do
        [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}" >&2
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Puts the files of a Debian package into a folder, without its dependencies or its services.
unpack_package() {
    local download sudo=()
    download=$(mktemp -d)
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" apt-get update -qq
    (cd "$download" && apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$1")
    dpkg-deb --extract "$download"/*.deb "$2"
    rm -r "$download"
}
