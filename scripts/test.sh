#!/usr/bin/env bash
# Builds podsim and runs its tests. Arguments go to `meson test`.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/build.sh
meson test -C build --print-errorlogs "$@"
