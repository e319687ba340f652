#!/usr/bin/env bash
# Installs what is missing, and builds build/podsim. Arguments go to the first `meson setup`.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh

packages=(gcc g++ libc6-dev meson ninja-build pkg-config python3 libglib2.0-dev libgsl-dev libsqlite3-dev libyaml-dev
    libyajl-dev zlib1g-dev libcsv-dev libxxhash-dev libcurl4-openssl-dev libcmocka-dev gnuplot-nox
    liblemon-dev libglpk-dev curl openssl jq sqlite3 fontconfig fonts-dejavu-core tzdata python3-jsonschema python3-yaml)

name_packages() {
    echo "podsim needs these Debian packages, or your system's equivalents: ${packages[*]}" >&2
    exit 1
}

if command -v apt-get >/dev/null; then
    install_packages "${packages[@]}" || name_packages
fi
command -v gnuplot >/dev/null || name_packages
[[ -f build/build.ninja ]] || meson setup build "$@" || name_packages
meson compile -C build
