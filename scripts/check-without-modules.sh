#!/usr/bin/env bash
# Usage: check-without-modules.sh MODULE...
# Deletes the modules from a copy of the source, as docs/code.md describes, and then builds it and runs its tests.
set -euo pipefail
(($#)) || { echo "Name a folder of src/modules, such as descheduler." >&2; exit 2; }
cd "$(dirname "$0")/.."
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
git ls-files -z | xargs -0 cp --parents --target-directory "$copy"
cd "$copy"
for module in "$@"; do
    rm -r "src/modules/$module"
    sed -i "\\|'modules/$module/|d" src/meson.build
    sed -i "/^MODULE($module)/d" src/scenario/module_list.h
done
meson setup build -Dwerror=true -Db_lto=false -Doptimization=1 >/dev/null
meson test -C build --print-errorlogs | grep -v '^\[[0-9]*/'
