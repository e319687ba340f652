#!/usr/bin/env bash
# Fetches kube-state-metrics' history from Prometheus, as a folder that podsim takes with --trace.
set -euo pipefail

if (($# < 4 || $# > 5)) || [[ ! ${5:-60} =~ ^[1-9][0-9]*$ ]]; then
    cat >&2 <<END
Usage: $0 URL FOLDER FROM TO [STEP]
FROM and TO are as 'date -d' reads them. STEP is in seconds (default: 60), and is best the scrape interval.
SELECTOR adds label matchers, as in SELECTOR='cluster="prod"'. Credentials go in curl's ~/.curlrc or ~/.netrc.
Example: $0 http://localhost:9090 history '3 days ago' now
END
    exit 2
fi
url=${1%/} folder=$2 step=${5:-60}
from=$(date -d "$3" +%s) to=$(date -d "$4" +%s)
if ((from >= to)) || compgen -G "$folder/part-*" >/dev/null; then
    echo "error: FROM must be before TO, and $folder must not hold a history already" >&2
    exit 2
fi

pod_series='created|info|owner|labels|nodeselectors|tolerations|start_time|completion_time|deletion_timestamp'
pod_series+='|status_scheduled_time|(init_)?container_resource_(requests|limits)|init_container_info|overhead_.*'
node_series='created|labels|spec_taint|spec_unschedulable|status_allocatable'
selectors=(
    "__name__=~\"kube_pod_($pod_series)\""
    '__name__="kube_pod_status_phase",phase=~"Succeeded|Failed"'
    '__name__=~"kube_pod_status_(disruption_)?reason"'
    "__name__=~\"kube_node_($node_series)\""
    '__name__="kube_node_status_condition",condition="Ready",status="true"'
)

# Short parts keep each query well within Prometheus' limits on points and samples.
points=120
mkdir -p "$folder"
for ((start = from; start <= to; start += points * step)); do
    end=$((start + (points - 1) * step < to ? start + (points - 1) * step : to))
    for i in "${!selectors[@]}"; do
        part=$folder/part-$start-$i.json
        # A series that is shorter than a step would slip between two points without last_over_time.
        if ! curl --silent --show-error --fail-with-body --compressed --netrc-optional --output "$part" \
            --data-urlencode "query=last_over_time({${selectors[i]}${SELECTOR:+,$SELECTOR}}[${step}s])" \
            --data "start=$start&end=$end&step=$step" "$url/api/v1/query_range"; then
            [[ -s $part ]] && head -c 500 "$part" >&2
            rm -f "$part"
            echo $'\n'"error: Prometheus did not answer for the time $(date -d "@$start")" >&2
            exit 1
        fi
        gzip "$part"
    done
done
echo "Fetched. Next: podsim check --trace $folder --cluster DUMP" >&2
