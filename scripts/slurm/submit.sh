#!/usr/bin/env bash
# Submits a `podsim compare` as a Slurm array of shards, and a job that merges them once all have ended well.
# Submitting it again resumes. SBATCH_PARTITION, SBATCH_TIMELIMIT and their like apply as usual.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)

if (($# < 3)) || [[ ! $1 =~ ^[1-9][0-9]*$ ]]; then
    cat >&2 <<END
Usage: $0 SHARDS DATABASE ARGUMENT...
The arguments are those of 'podsim compare'. The inputs and the database must be where all nodes can reach them.
PODSIM names the program, and PODSIM_CPUS the cores for each shard (default: 1), in place of --jobs.
Example: $0 4 results/sweep.db scenarios/web-and-batch.yaml --sweep weights.NodeResourcesFit=1..20
END
    exit 2
fi
shards=$1 database=$2
shift 2

podsim=${PODSIM:-$here/../../build/podsim}
[[ -x $podsim ]] || podsim=$(command -v "${PODSIM:-podsim}") || {
    echo "error: cannot find podsim; build it, or set PODSIM" >&2
    exit 2
}
podsim=$(realpath "$podsim")
folder=$database.shards
mkdir -p -- "$folder"
logs=${folder//%/%%}

array=$(sbatch --parsable --array="1-$shards" --cpus-per-task="${PODSIM_CPUS:-1}" --output="$logs/%a.log" \
    "$here/shard.sbatch" "$podsim" "$folder" "$shards" "$@")
merge=$(sbatch --parsable --dependency="afterok:${array%%;*}" --kill-on-invalid-dep=yes --output="$logs/merge.log" \
    "$here/merge.sbatch" "$podsim" "$folder" "$shards" "$database")
echo "Submitted the shards as job ${array%%;*} and the merge as job ${merge%%;*}. The comparison will be in $folder/merge.log"
