#!/usr/bin/env bash
# Repeats the packing experiment of the FGD paper on every pod list in a folder of Alibaba's cluster-trace-gpu-v2023,
# and writes one table, and a figure for each list.
#
#   scripts/gpu-sharing.sh TRACE_FOLDER [OUTPUT_FOLDER [FLAG...]]
#
# The flags go to `podsim compare`; --seeds 10, for one, makes it quicker.
set -euo pipefail
shopt -s nullglob
podsim=${PODSIM:-$(dirname "$0")/../build/podsim}
folder=${1:-}
out=${2:-results/gpu-sharing}
lists=("$folder"/openb_pod_list_*.csv)
if [[ ! -f $folder/openb_node_list_gpu_node.csv || ${#lists[@]} == 0 ]]; then
    echo "Usage: $0 TRACE_FOLDER [OUTPUT_FOLDER [FLAG...]]" >&2
    echo "The folder needs openb_node_list_gpu_node.csv, and one or more openb_pod_list_*.csv." >&2
    exit 2
fi
shift $(($# < 2 ? $# : 2))

configs=()
for policy in gpu-random gpu-dot-product gpu-clustering gpu-packing gpu-best-fit fgd; do
    configs+=(--config "$policy")
done
mkdir -p "$out"
echo "list,policy,seeds,allocated,low,high" >"$out/table.csv"
printf '%-20s%8s%8s%12s%9s%9s%8s\n' "% of GPUs allocated" Random DotProd Clustering Packing BestFit FGD
for list in "${lists[@]}"; do
    name=$(basename "$list" .csv)
    name=${name#openb_pod_list_}
    "$podsim" compare --cluster "$folder/openb_node_list_gpu_node.csv" --trace "$list" --fill 1.3 --seeds 30 \
        "${configs[@]}" -o "$out/$name.db" "$@" >"$out/$name.txt"
    "$podsim" plot fill "$out/$name.db" -o "$out/$name.pdf" >/dev/null
    "$podsim" export "$out/$name.db" --metric gpu_allocation_final | NAME=$name TABLE=$out/table.csv awk -F, '
        BEGIN { split("8 8 12 9 9 8", widths, " "); list = ENVIRON["NAME"]; printf "%-20s", list; gsub(/"/, "\"\"", list) }
        NR > 1 {
            printf "\"%s\",%s,%s,%s,%s,%s\n", list, $1, $3, $4, $5, $6 >> ENVIRON["TABLE"]
            printf "%" widths[NR - 1] ".2f", 100 * $4
        }
        END { print "" }'
done
echo "The table, with 95% intervals, and a figure for each list are in $out."
