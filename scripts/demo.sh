#!/usr/bin/env bash
# Builds podsim, replays a bundled scenario, compares two schedulers on it, and leaves everything in results/.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/build.sh
echo
build/podsim run scenarios/web-and-batch.yaml
build/podsim plot timeline -o results/timeline.png
echo
build/podsim compare scenarios/web-and-batch.yaml --config default --config most-allocated
build/podsim report -o results/report.html
echo
echo "The run's chart is results/timeline.png, and the comparison's report is results/report.html"
