# A Volcano Job runs as a PodGroup, and one Job for each of its tasks.
apiVersion: podsim/v1
kind: CustomKind
describes: [Job.batch.volcano.sh]
unless: {$in: [$status.state.phase, Completed, Failed, Terminated, Aborted]}
pods: {matchLabels: {volcano.sh/job-name: $metadata.name}}
anchors:
- &replicas {$first: [$item.replicas, 0]}
- &task {$first: [$item.name, {$join: [default, $key]}]}
- &labels {volcano.sh/job-name: $metadata.name, volcano.sh/task-spec: *task}
- &group {$first: [{$join: [$metadata.name, '-', $metadata.uid]}, $metadata.name]}
- &partitions {$product: [$item.partitionPolicy.minPartitions, $item.partitionPolicy.partitionSize]}
makes:
- apiVersion: scheduling.volcano.sh/v1beta1
  kind: PodGroup
  metadata: {name: *group}
  spec:
    minMember:
      $if:
      - $spec.minAvailable
      - $spec.minAvailable
      - $sum: [{$each: [$spec.tasks, {$first: [$item.minAvailable, {$if: [*partitions, *partitions]}, *replicas]}]}]
    queue: $spec.queue
    priorityClassName: $spec.priorityClassName
- $each:
  - $spec.tasks
  - kind: Job
    metadata: {name: {$join: [$metadata.name, '-', *task]}}
    pods: {matchLabels: *labels}
    spec:
      parallelism: *replicas
      completions: *replicas
      template:
        $merge:
        - spec: {priorityClassName: $spec.priorityClassName}
        - $item.template
        - metadata: {labels: *labels, annotations: {scheduling.k8s.io/group-name: *group}}
          spec:
            volumes:
              $each:
              - $spec.volumes
              - $if:
                - $item.volumeClaimName
                - {name: $item.volumeClaimName, persistentVolumeClaim: {claimName: $item.volumeClaimName}}
