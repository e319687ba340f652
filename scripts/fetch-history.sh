#!/usr/bin/env bash
# Fetches kube-state-metrics' history from Prometheus, as a folder that podsim takes with --trace.
# Prometheus is asked for only the series and the labels that podsim reads.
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

# A user and a password in the URL reach curl through a pipe, so that no message and no process of curl shows them.
credentials=
if [[ $url =~ ^([a-zA-Z]+://)?([^/]*)@(.*)$ ]]; then
    url=${BASH_REMATCH[1]}${BASH_REMATCH[3]}
    credentials=$(printf %s "${BASH_REMATCH[2]}" | sed -E 's/\\/%5C/g; s/%([0-9A-Fa-f]{2})/\\x\1/g')
    printf -v credentials %b "$credentials"
    [[ $credentials == *:* ]] || credentials+=:
    credentials=${credentials//\\/\\\\}
    credentials="user = \"${credentials//\"/\\\"}\""
fi
if [[ $url == *[@?#]* ]]; then
    echo "error: the URL takes no query, and / @ ? and # in a password must be written as %2F, %40, %3F and %23" >&2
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

# Prometheus puts exported_ before a label that clashes with one of the exporter's own.
labels=__name__
for label in namespace pod uid node container resource restart_policy priority_class created_by_kind created_by_name \
    owner_kind owner_name owner_is_controller phase reason key operator value effect toleration_seconds \
    condition status; do
    labels+=",$label,exported_$label"
done

# Prints the query for the series that match $1. A series that is shorter than a step would slip
# between two points without last_over_time.
samples() {
    echo "last_over_time({$1${SELECTOR:+,$SELECTOR}}[${step}s])"
}

# Prints Prometheus' answer to the query $1, from $start to $end. The last two parameters tell Thanos and
# VictoriaMetrics to fail if one of their stores does, and not to leave its series out.
ask() {
    printf '%s\n' "$credentials" |
        curl --silent --show-error --fail-with-body --compressed --netrc-optional --globoff --config - \
            --data-urlencode "query=$1" --data "start=$start&end=$end&step=$step" \
            --data 'partial_response=false&deny_partial_response=1' "$url/api/v1/query_range"
}

# Of a refusal only Prometheus' own reason is shown, as a proxy's page might repeat the request with its credentials.
give_up() {
    printf '%s\n' "$1" | grep '^{"status":"error","errorType":' | cut -c 1-500 >&2 || true
    echo "error: Prometheus did not answer for the time $(date -d "@$start")" >&2
    exit 1
}

# A reply that lacks series would make pods and nodes seem to end, so it is not saved.
refuse_partial() {
    local said
    if said=$(printf '%s\n' "$1" | grep -oE '"warnings": ?\["([^"\\]|\\.)*"|"isPartial": ?true'); then
        echo "error: the reply for the time $(date -d "@$start") may be partial: ${said:0:500}" >&2
        exit 1
    fi
}

# Short parts keep each query well within Prometheus' limits on points and samples.
points=120
mkdir -p "$folder"
for ((start = from; start <= to; start += points * step)); do
    end=$((start + (points - 1) * step < to ? start + (points - 1) * step : to))
    # The labels of pods and nodes, and pods' node selectors, become labels whose names are known only by asking.
    found=$(ask "$(samples '__name__=~"kube_(pod_labels|pod_nodeselectors|node_labels)"')" |
        { grep -oE '"(label|nodeselector)_\w+":|^\{"status":"error".*' || true; } | sort -u) || give_up "$found"
    own_labels=$(printf %s "$found" | tr -d '"\n' | tr : ,)
    for i in "${!selectors[@]}"; do
        reply=$(ask "max by ($own_labels$labels) ($(samples "${selectors[i]}"))") || give_up "$reply"
        refuse_partial "$reply"
        printf '%s\n' "$reply" | gzip >"$folder/part-$start-$i.json.gz"
    done
done
echo "Fetched. Next: podsim check --trace $folder --cluster DUMP" >&2
