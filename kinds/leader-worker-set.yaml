# A LeaderWorkerSet runs as a StatefulSet of leaders and one of workers. A group's size includes its leader.
apiVersion: podsim/v1
kind: CustomKind
describes: [LeaderWorkerSet.leaderworkerset.x-k8s.io]
pods: {matchLabels: &labels {leaderworkerset.sigs.k8s.io/name: $metadata.name}}
anchors:
- &groups {$first: [$spec.replicas, 1]}
makes:
- kind: StatefulSet
  pods: {matchLabels: &leader {$merge: [*labels, {leaderworkerset.sigs.k8s.io/worker-index: '0'}]}}
  spec:
    replicas: *groups
    volumeClaimTemplates: $spec.leaderWorkerTemplate.volumeClaimTemplates
    podManagementPolicy: Parallel
    template:
      $merge:
      - $first: [$spec.leaderWorkerTemplate.leaderTemplate, $spec.leaderWorkerTemplate.workerTemplate]
      - metadata: {labels: *leader}
- kind: StatefulSet
  metadata: {name: {$join: [$metadata.name, -worker]}}
  pods:
    matchLabels: *labels
    matchExpressions: [{key: leaderworkerset.sigs.k8s.io/worker-index, operator: NotIn, values: ['0']}]
  spec:
    volumeClaimTemplates: $spec.leaderWorkerTemplate.volumeClaimTemplates
    replicas: {$product: [*groups, {$sum: [{$first: [$spec.leaderWorkerTemplate.size, 1]}, -1]}]}
    podManagementPolicy: Parallel
    template: {$merge: [$spec.leaderWorkerTemplate.workerTemplate, {metadata: {labels: *labels}}]}
