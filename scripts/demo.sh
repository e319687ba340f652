#!/usr/bin/env bash
# Builds podsim, replays a bundled scenario, and leaves a database and a chart in results/.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/build.sh
echo
build/podsim run scenarios/web-and-batch.yaml
build/podsim plot timeline -o results/timeline.png
echo "Chart: results/timeline.png"
