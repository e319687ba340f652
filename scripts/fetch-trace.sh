#!/usr/bin/env bash
# Fetches a public trace from its publisher, with its terms, as a folder for podsim's --trace.
set -euo pipefail

usage() {
    cat >&2 <<END
Usage: $0 TRACE FOLDER [PARTS]
TRACE is one of:
  google-2011        machines, and the first PARTS of 500 parts of tasks (default: 1), of 84 minutes each
  alibaba-2018       machines and batch tasks
  alibaba-2023       GPU nodes and the default list of pods
  alibaba-2025       inference services
  alibaba-spot       nodes and jobs of the spot-GPU trace
  azure-2017         virtual machines
  infinitehbd        node faults
  swf:DIRECTORY/FILE a log of the Parallel Workloads Archive, such as swf:l_nasa_ipsc/NASA-iPSC-1993-3.1-cln.swf.gz
Files that are there already are kept. MIRROR=URL fetches URL/HOST/PATH in place of each address.
END
    exit 2
}

(($# == 2 || $# == 3)) || usage
trace=$1 folder=$2 parts=${3:-1}
if [[ ! $parts =~ ^[1-9][0-9]{0,2}$ ]] || ((parts > 500)); then usage; fi

alibaba=https://raw.githubusercontent.com/alibaba/clusterdata/master
alibaba_terms="Alibaba offers its traces for research or study, and asks to be told of publications."
next="--trace $folder"
case $trace in
google-2011)
    base=https://storage.googleapis.com/clusterdata-2011-2
    files=(machine_events/part-00000-of-00001.csv.gz)
    for ((part = 0; part < parts; part++)); do files+=("$(printf 'task_events/part-%05d-of-00500.csv.gz' "$part")"); done
    terms="CC-BY 4.0." cite="Reiss, Wilkes, Hellerstein: Google cluster-usage traces: format + schema. 2011."
    ;;
alibaba-2018)
    base=http://aliopentrace.oss-cn-beijing.aliyuncs.com/v2018Traces files=(machine_meta.tar.gz batch_task.tar.gz)
    terms=$alibaba_terms cite="Guo et al.: Who Limits the Resource Efficiency of My Datacenter. IWQoS 2019."
    ;;
alibaba-2023)
    base=$alibaba/cluster-trace-gpu-v2023/csv files=(openb_node_list_gpu_node.csv openb_pod_list_default.csv)
    terms=$alibaba_terms cite="Weng et al.: Beware of Fragmentation. USENIX ATC 2023."
    next="--cluster $folder/${files[0]} --trace $folder/${files[1]}"
    ;;
alibaba-2025)
    base=$alibaba/cluster-trace-gpu-v2025 files=(disaggregated_DLRM_trace.csv) terms=$alibaba_terms
    cite="Yang et al.: GPU-Disaggregated Serving for Deep Learning Recommendation Models at Scale. NSDI 2025."
    ;;
alibaba-spot)
    base=$alibaba/cluster-trace-v2026-spot-gpu files=(node_info_df.csv job_info_df.csv) terms=$alibaba_terms
    cite="Duan et al.: GFS: A Preemptive Scheduling Framework for GPU Clusters with Predictive Spot Management."
    cite+=" ASPLOS 2026."
    ;;
azure-2017)
    base=https://github.com/Azure/AzurePublicDataset/releases/download/dataset-v1
    files=(trace_data_vmtable_vmtable.csv.gz) terms="CC-BY 4.0." cite="Cortez et al.: Resource Central. SOSP 2017."
    ;;
infinitehbd)
    base=https://raw.githubusercontent.com/stepfun-ai/InfiniteHBD-Trace/7aacdc8c3d2352c5b784bc0ea31756e1620daed1
    files=(fault_trace.json) terms="Apache-2.0." cite="Shou et al.: InfiniteHBD. SIGCOMM 2025."
    ;;
swf:*)
    [[ $trace =~ ^swf:([A-Za-z0-9_-]+)/([A-Za-z0-9_][A-Za-z0-9._-]*)$ ]] || usage
    base=https://www.cs.huji.ac.il/labs/parallel/workload/${BASH_REMATCH[1]} files=("${BASH_REMATCH[2]}")
    terms="For research, with an acknowledgement of the person whom the log's header names."
    cite="Feitelson, Tsafrir, Krakov: Experience with using the Parallel Workloads Archive. JPDC 2014."
    ;;
*) usage ;;
esac

mkdir -p -- "$folder"
cd -- "$folder"
printf 'From:  %s\nTerms: %s\nCite:  %s\n' "$base" "$terms" "$cite" | tee TERMS >&2
[[ -z ${MIRROR:-} ]] || base=${MIRROR%/}/${base#*://}
for file in "${files[@]}"; do
    kept=${file/%.tar.gz/.csv}
    [[ -e $kept ]] && continue
    # A file gets its name only when it is whole, so that no half of one is ever read.
    if ! curl --fail --location --silent --show-error --create-dirs --output "$file.partial" "$base/$file"; then
        rm -f "$file.partial"
        echo "error: could not fetch $base/$file; the publisher may have moved it" >&2
        exit 1
    fi
    if [[ $kept != "$file" ]]; then
        tar -xzOf "$file.partial" --wildcards "*$kept" >"$kept.partial"
        rm "$file.partial"
    fi
    mv "$kept.partial" "$kept"
done
echo "Fetched. Next: podsim check $next" >&2
