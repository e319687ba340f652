#!/usr/bin/env bash
#SBATCH --job-name=podsim-shard
#SBATCH --requeue
# One shard of a sweep; see submit.sh.
set -euo pipefail
podsim=$1 folder=$2 shards=$3
shift 3
# Status 3, a missed requirement, must not cancel the merge, which judges the requirements itself.
"$podsim" compare "$@" --jobs="$SLURM_CPUS_PER_TASK" --shard "$SLURM_ARRAY_TASK_ID/$shards" \
    --output="$folder/$SLURM_ARRAY_TASK_ID.db" || (($? == 3))
