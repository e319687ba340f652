#!/usr/bin/env bash
#SBATCH --job-name=podsim-shard
#SBATCH --requeue
# One shard of a sweep; see submit.sh.
set -euo pipefail
podsim=$1 folder=$2 shards=$3
shift 3
exec "$podsim" compare "$@" --shard "$SLURM_ARRAY_TASK_ID/$shards" --output="$folder/$SLURM_ARRAY_TASK_ID.db"
