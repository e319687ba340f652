#!/usr/bin/env bash
#SBATCH --job-name=podsim-merge
# Joins the shards of a sweep; see submit.sh.
set -euo pipefail
podsim=$1 folder=$2 shards=$3 database=$4
files=()
for ((shard = 1; shard <= shards; shard++)); do
    files+=("$folder/$shard.db")
done
exec "$podsim" merge --output="$database" -- "${files[@]}"
