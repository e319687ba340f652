#!/bin/sh
# Records a cluster for podsim, with kubectl and read rights alone. It installs nothing and changes nothing, and it
# keeps only the fields that podsim reads.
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

# The recording holds the fields below, which are those that podsim reads, and no others. NAME keeps a field whole, and
# NAME? keeps only the fact that it is there. NAME{ ... } keeps some fields of a map, and NAME[ ... ] of each map in a
# list. When a reader in podsim learns a field, add it here and to src/writers/fields.c.
requirement='key operator values'
selector="matchLabels matchExpressions[ $requirement ]"
node_term="matchExpressions[ $requirement ] matchFields[ $requirement ]"
pod_term="labelSelector{ $selector } namespaceSelector{ $selector } namespaces topologyKey matchLabelKeys
    mismatchLabelKeys"
required=requiredDuringSchedulingIgnoredDuringExecution
preferred=preferredDuringSchedulingIgnoredDuringExecution
pod_affinity="${required}[ $pod_term ] ${preferred}[ weight podAffinityTerm{ $pod_term } ]"
resources='resources{ requests limits }'
container="name image restartPolicy $resources ports[ containerPort hostPort hostIP protocol ]"
container_status="name allocatedResources $resources ready restartCount
    state{ terminated{ finishedAt } waiting{ reason } }"
cloud_disks='awsElasticBlockStore{ volumeID } gcePersistentDisk{ pdName readOnly } azureDisk{ diskURI }
    cinder{ volumeID } portworxVolume{ volumeID }'
volume_terms='storageClassName volumeAttributesClassName volumeMode accessModes'
old_class=volume.beta.kubernetes.io/storage-class
claim_notes="annotations{ $old_class volume.kubernetes.io/selected-node pv.kubernetes.io/bind-completed? }"
claim_spec="spec{ $volume_terms volumeName resources{ requests } selector{ $selector } }"
cards='alibabacloud.com/gpu-count alibabacloud.com/gpu-milli alibabacloud.com/gpu-card-model alibabacloud.com/gpu-index'
pod_notes="labels annotations{ kubernetes.io/config.mirror? controller.kubernetes.io/pod-deletion-cost
    cluster-autoscaler.kubernetes.io/safe-to-evict cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes
    descheduler.alpha.kubernetes.io/prefer-no-eviction?
    cluster-autoscaler.kubernetes.io/daemonset-pod cluster-autoscaler.kubernetes.io/pod-scale-up-delay
    descheduler.alpha.kubernetes.io/evict? scheduling.k8s.io/group-name scheduling.volcano.sh/group-name
    scheduling.volcano.sh/queue-name karpenter.sh/do-not-disrupt $cards }"
pod_spec="spec{ containers[ $container ] initContainers[ $container ] $resources overhead nodeName nodeSelector
    affinity{ podAffinity{ $pod_affinity } podAntiAffinity{ $pod_affinity }
        nodeAffinity{ $required{ nodeSelectorTerms[ $node_term ] } ${preferred}[ weight preference{ $node_term } ] } }
    topologySpreadConstraints[ maxSkew topologyKey whenUnsatisfiable labelSelector{ $selector } minDomains
        nodeAffinityPolicy nodeTaintsPolicy matchLabelKeys ]
    tolerations[ key operator value effect tolerationSeconds ]
    volumes[ name $cloud_disks persistentVolumeClaim{ claimName } emptyDir{ medium } hostPath{ } iscsi{ iqn readOnly }
        image{ reference } rbd{ image pool monitors readOnly }
        ephemeral{ volumeClaimTemplate{ metadata{ $claim_notes } $claim_spec } } ]
    hostNetwork priority priorityClassName preemptionPolicy runtimeClassName schedulerName schedulingGates[ name? ]
    resourceClaims[ name resourceClaimName resourceClaimTemplateName ]
    restartPolicy terminationGracePeriodSeconds activeDeadlineSeconds }"
cel='selectors[ cel{ expression } ]'
reach="nodeName allNodes nodeSelector{ nodeSelectorTerms[ $node_term ] }"
device="$reach attributes capacity taints[ key value effect ] consumesCounters[ counterSet counters ]
    allowMultipleAllocations"
demand="name deviceClassName $cel allocationMode count adminAccess tolerations[ key operator value effect ]
    capacity{ requests }"
device_claim="spec{ devices{ requests[ $demand exactly{ $demand } firstAvailable[ $demand ] ]
    constraints[ requests matchAttribute distinctAttribute ] } }"
# A watch's events have no times of their own, so podsim takes them from the objects of every kind.
identity='resourceVersion name namespace uid creationTimestamp deletionTimestamp deletionGracePeriodSeconds
    managedFields[ time ]'
times='conditions[ lastTransitionTime ]'

fields_of() {
    case $1 in
    Node) echo "metadata{ $identity labels annotations{ cluster-autoscaler.kubernetes.io/scale-down-disabled } }
        spec{ unschedulable taints[ key value effect timeAdded ] }
        status{ allocatable capacity images[ names sizeBytes ] nodeInfo{ kubeletVersion }
            conditions[ type status lastTransitionTime lastHeartbeatTime ] }" ;;
    Pod) echo "metadata{ $identity generateName $pod_notes ownerReferences[ kind name uid controller ] } $pod_spec
        status{ phase startTime nominatedNodeName conditions[ type status reason lastTransitionTime ]
            containerStatuses[ $container_status ] initContainerStatuses[ $container_status ] }" ;;
    Namespace) echo "metadata{ $identity labels } status{ $times }" ;;
    Service) echo "metadata{ $identity } spec{ selector } status{ $times }" ;;
    PersistentVolumeClaim) echo "metadata{ $identity $claim_notes } $claim_spec status{ phase $times }" ;;
    PersistentVolume) echo "metadata{ $identity labels annotations{ $old_class } } status{ phase }
        spec{ $volume_terms $cloud_disks capacity claimRef{ namespace name } csi{ driver volumeHandle }
            nodeAffinity{ required{ nodeSelectorTerms[ $node_term ] } } }" ;;
    DaemonSet) echo "metadata{ $identity annotations{ $cards } } status{ $times }
        spec{ selector{ $selector } template{ metadata{ $pod_notes } $pod_spec } minReadySeconds
            updateStrategy{ type rollingUpdate{ maxSurge maxUnavailable } } }" ;;
    PodDisruptionBudget) echo "metadata{ $identity generation }
        status{ disruptionsAllowed disruptedPods observedGeneration conditions[ type status reason lastTransitionTime ] }
        spec{ selector{ $selector } minAvailable maxUnavailable unhealthyPodEvictionPolicy }" ;;
    PriorityClass) echo "metadata{ $identity } value globalDefault preemptionPolicy" ;;
    StorageClass) echo "metadata{ $identity annotations{ storageclass.kubernetes.io/is-default-class
            storageclass.beta.kubernetes.io/is-default-class } }
        provisioner volumeBindingMode allowedTopologies[ matchLabelExpressions[ key values ] ]" ;;
    CSINode) echo "metadata{ $identity annotations{ storage.alpha.kubernetes.io/migrated-plugins } }
        spec{ drivers[ name allocatable{ count } ] }" ;;
    DeviceClass) echo "metadata{ $identity } spec{ $cel extendedResourceName }" ;;
    ResourceSlice) echo "metadata{ $identity } spec{ driver pool{ name generation resourceSliceCount } $reach
        perDeviceNodeSelection sharedCounters[ name counters ] devices[ name $device basic{ $device } ] }" ;;
    ResourceClaim) echo "metadata{ $identity } $device_claim" ;;
    ResourceClaimTemplate) echo "metadata{ $identity } spec{ $device_claim }" ;;
    esac | tr -s ' \n' '\n'
}

# A Go template that writes those fields of the object in $v as JSON. $c is the comma that goes before the next field.
# shellcheck disable=SC2016
template_for() {
    field='{{if ne (printf "%T" (index $v "\1")) "<nil>"}}{{$c}}{{$c = ","}}{{$v := index $v "\1"}}"\1":'
    map='{{"{"}}{{$c := ""}}'
    printf '{"kind":"%s"{{$c := ","}}' "$1"
    fields_of "$1" | sed -E -e 's/^}$/}{{end}}/;t' -e 's/^]$/}{{end}}]{{end}}/;t' \
        -e "s/^(.*)[{]\$/$field$map/;t" \
        -e "s/^(.*)[[]\$/$field"'[{{range $i, $v := $v}}{{if $i}},{{end}}'"$map/;t" \
        -e "s/^(.*)[?]\$/$field\"true\"{{end}}/;t" \
        -e "s/^(.*)\$/$field"'{{template "whole" $v}}{{end}}/' | tr -d '\n'
    printf '}'
}

# The same as an expression of jq.
expression_for() {
    field='+ (.["\1"] | if . == null then {} else {"\1": ('
    printf '({kind: "%s"}' "$1"
    fields_of "$1" | sed -E -e 's/^}$/)} end)/;t' -e 's/^]$/))} end)/;t' -e "s/^(.*)[{]\$/$field{}/;t" \
        -e "s/^(.*)[[]\$/${field}map({}/;t" -e "s/^(.*)[?]\$/$field\"true\")} end)/;t" -e "s/^(.*)\$/$field.)} end)/"
    printf ')'
}

# These two read a watch's events or lists, one to a line, and write each object on a line with only its kept fields.
# A list's own version becomes a bookmark, before its objects.
filter_with_jq() {
    jq --compact-output "def kept: $(expression_for "$1");"'
        if .object then {type, object: (.object | kept)}
        else (.metadata.resourceVersion // empty | {type: "BOOKMARK", object: {metadata: {resourceVersion: .}}}),
            (.items[]? | kept) end'
}

# With --local, kubectl contacts no server. It reads only objects, and at least one, so each line is wrapped in one. Go
# has a few escapes that JSON lacks, for characters that cannot be printed, and these become question marks.
# shellcheck disable=SC2016
filter_with_kubectl() {
    { echo '{}' && cat; } | sed 's/.*/{"apiVersion":"podsim\/v1","kind":"Line","metadata":{"name":"x"},"line":&}/' |
        kubectl patch --local --filename - --type merge --patch '{}' --output go-template='
        {{- define "whole"}}{{$type := printf "%T" .}}{{$c := ""}}
            {{- if eq $type "map[string]interface {}"}}{{"{"}}
                {{- range $key, $v := .}}{{$c}}{{$c = ","}}{{printf "%q" $key}}:{{template "whole" $v}}{{end}}}
            {{- else if eq $type "[]interface {}"}}[{{range .}}{{$c}}{{$c = ","}}{{template "whole" .}}{{end}}]
            {{- else if eq $type "string"}}{{printf "%q" .}}{{else if eq $type "<nil>"}}null{{else}}{{.}}{{end}}
        {{- end}}
        {{- define "kept"}}{{$v := .}}'"$(template_for "$1")"'{{end}}
        {{- with .line}}
            {{- if .object}}{"type":{{printf "%q" .type}},"object":{{template "kept" .object}}}{{"\n"}}{{end}}
            {{- with .metadata}}{{with .resourceVersion -}}
                {"type":"BOOKMARK","object":{"metadata":{"resourceVersion":"{{.}}"}}}{{"\n"}}{{end}}{{end}}
            {{- range .items}}{{template "kept" .}}{{"\n"}}{{end}}
        {{- end}}' || echo ' FAILED'
}

# jq does the same work in less time and memory, so it is used if it is installed.
filter() {
    if command -v jq >/dev/null; then
        filter_with_jq "$1" || echo ' FAILED'
    else
        # If the template fails, kubectl goes on to print the whole object, so nothing after that is passed on.
        filter_with_kubectl "$1" | sed -e '/Error executing template/{s/.*/ FAILED/;q;}' \
            -e 's/\\\\/\\u005c/g' -e 's/\\[avxU]/?/g'
    fi
}

version_in() {
    grep -o '"resourceVersion":"[0-9]*"' | head -n 1 | tr -cd 0-9
}

mark() {
    printf '{"type":"%s","kind":"%s","time":"%s"}\n' "$1" "$2" "$(date -u +%Y-%m-%dT%H:%M:%SZ)"
}

# A list is cut into lists of one object, so that the filter need not hold all of it. Nothing unfiltered reaches a disk.
list() {
    { kubectl get --raw "$1" || echo ' CUT'; } | sed 's/},{"metadata":/}]}\
{"items":[{"metadata":/g' | filter "$kind" >"$state/$name.list"
    if [ ! -s "$state/$name.list" ] || grep -q ' FAILED$' "$state/$name.list"; then
        return 1
    fi
    mark LISTING "$kind"
    sed 1d "$state/$name.list"
    head -n 1 "$state/$name.list"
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
    } | sed '/ CUT$/d' | filter "$kind" | sed '/ FAILED$/d'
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

follow_kind() {
    if kubectl get --raw "$2?limit=1" >/dev/null 2>&1 </dev/null; then
        follow "$1" "$2" </dev/null &
    else
        echo "warning: kubectl cannot read $2, so the recording will lack them" >&2
    fi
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
echo '{"items":[{"metadata":{"name":"probe"}}]}' | filter Pod | grep -q '"name":"probe"' ||
    fail "neither jq nor 'kubectl patch --local' works here, and one of them must filter the objects"
mkdir -p "$folder"
trap stop INT TERM
while read -r kind path; do
    follow_kind "$kind" "$path"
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
# Only some clusters serve these, each in the versions of its day.
for version in v1 v1beta2 v1beta1; do
    group=/apis/resource.k8s.io/$version
    kubectl get --raw "$group/deviceclasses?limit=1" >/dev/null 2>&1 </dev/null || continue
    follow_kind DeviceClass "$group/deviceclasses"
    follow_kind ResourceSlice "$group/resourceslices"
    follow_kind ResourceClaim "$group/resourceclaims"
    follow_kind ResourceClaimTemplate "$group/resourceclaimtemplates"
    break
done
echo "Recording to $folder; Ctrl-C ends it." >&2
sleep "$seconds" &
echo $! >"$state/sleep.pid"
wait $! || true
rm "$state/sleep.pid"
stop
