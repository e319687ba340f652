#!/bin/sh
# Records a cluster for podsim, with kubectl and read rights alone. It installs nothing and changes nothing.
#
#   scripts/record.sh FOLDER [SECONDS]    # without SECONDS, until Ctrl-C
#   podsim verify --trace FOLDER --config scheduler.yaml
#
# kubectl finds the cluster as usual, by KUBECONFIG and the current context.
set -eu
export LC_ALL=C

fail() {
    echo "error: $1" >&2
    exit 2
}

case "$#:${2:-0}" in
[12]:*[!0-9]* | [!12]* | ??:*) fail "usage: $0 FOLDER [SECONDS]" ;;
esac
case "$1" in -*) fail "usage: $0 FOLDER [SECONDS]" ;; esac
folder=$1
seconds=${2:-2147483647}
[ -e "$folder/pods.json" ] && fail "$folder already holds a recording; name another folder"
state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT

# These lists hold no lists, so a pattern finds their ends. Annotations such as last-applied-configuration repeat them.
letters='([^"\\]|\\.)*'
flat_list="\\[(\"$letters\"|[^]\"])*\\]"
strip() {
    bulk=$([ "$1" = nodes ] || echo '|managedFields')
    sed -E -e '/ CUT$/d' -e "s/\"(env|envFrom|command|args$bulk)\":$flat_list/\"\\1\":[]/g" \
        -e "/\\\\\"(env|command|args)\\\\\"/s/\":\"$letters\\\\\"(env|command|args)\\\\\"$letters\"/\":\"\"/g"
}

version_in() {
    grep -o '"resourceVersion":"[0-9]*"' | head -n 1 | tr -cd 0-9
}

mark() {
    printf '{"type":"%s","kind":"%s","time":"%s"}\n' "$1" "$2" "$(date -u +%Y-%m-%dT%H:%M:%SZ)"
}

list() {
    kubectl get --raw "$1" >"$state/$name.list" || return 1
    mark LISTING "$kind"
    sed 's/},{"metadata":/},\
{"metadata":/g' "$state/$name.list" | strip "$name"
    printf '\n{"type":"BOOKMARK","object":{"metadata":{"resourceVersion":"%s"}}}\n' \
        "$(head -c 500 "$state/$name.list" | version_in)"
    rm "$state/$name.list"
}

# The word CUT lands on a line that a dropped connection left unfinished, which is then left out.
watch() {
    {
        kubectl get --request-timeout=330s \
            --raw "$1?watch=1&allowWatchBookmarks=true&timeoutSeconds=300&resourceVersion=$2" &
        echo $! >"$state/$name.pid"
        [ -e "$state/stop" ] && kill $!
        wait $! 2>/dev/null || true
        rm -f "$state/$name.pid"
        echo ' CUT'
    } | strip "$name"
}

# A watch resumes after the last event that was written. If the server has forgotten that one, the last line is its
# error, which has no version, and the objects are listed again.
follow() {
    kind=$1 name=${2##*/}
    file=$folder/$name.json
    : >>"$file"
    until [ -e "$state/stop" ]; do
        version=$(tail -n 1 "$file" | version_in)
        if [ -n "$version" ]; then
            watch "$2" "$version" >>"$file"
            [ -e "$state/stop" ] || sleep 1
        else
            list "$2" >>"$file" || sleep 5
        fi
    done
    mark END "$kind" >>"$file"
}

stop() {
    trap '' INT TERM
    : >"$state/stop"
    for file in "$state"/*.pid; do
        kill "$(cat "$file" 2>/dev/null)" 2>/dev/null || true
    done
    wait
    echo "Recorded. Next: podsim check --trace $folder" >&2
    exit 0
}

for path in /api/v1/pods /api/v1/nodes; do
    kubectl get --raw "$path?limit=1" >/dev/null ||
        fail "kubectl cannot read $path; it needs the rights to list and watch pods and nodes"
done
mkdir -p "$folder"
trap stop INT TERM
while read -r kind path; do
    if kubectl get --raw "$path?limit=1" >/dev/null 2>&1 </dev/null; then
        follow "$kind" "$path" </dev/null &
    else
        echo "warning: kubectl cannot read $path, so the recording will lack them" >&2
    fi
done <<KINDS
Node /api/v1/nodes
Pod /api/v1/pods
Namespace /api/v1/namespaces
Service /api/v1/services
PersistentVolumeClaim /api/v1/persistentvolumeclaims
PersistentVolume /api/v1/persistentvolumes
DaemonSet /apis/apps/v1/daemonsets
PodDisruptionBudget /apis/policy/v1/poddisruptionbudgets
PriorityClass /apis/scheduling.k8s.io/v1/priorityclasses
StorageClass /apis/storage.k8s.io/v1/storageclasses
CSINode /apis/storage.k8s.io/v1/csinodes
KINDS
echo "Recording to $folder; Ctrl-C ends it." >&2
sleep "$seconds" &
echo $! >"$state/sleep.pid"
wait $! || true
rm "$state/sleep.pid"
stop
