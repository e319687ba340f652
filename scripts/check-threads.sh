#!/usr/bin/env bash
# Runs the commands that use threads under ThreadSanitizer, which makes a command fail if it finds a race.
set -euo pipefail
cd "$(dirname "$0")/.."
[[ -d build-threads ]] || meson setup build-threads -Db_sanitize=thread -Db_lto=false -Doptimization=1 -Ddebug=true
meson compile -C build-threads
# GLib's own allocator is not instrumented, so memory that it reuses would look shared.
export G_SLICE=always-malloc TSAN_OPTIONS=halt_on_error=1
cd tests
PODSIM=../build-threads/podsim python3 -B -m unittest program.test_{compare,tune,extenders,plugins,policies,run,capacity.Presentation}
