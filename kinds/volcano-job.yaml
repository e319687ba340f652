# A Volcano Job runs as a PodGroup, and one Job for each of its tasks.
apiVersion: podsim/v1
kind: CustomKind
describes: [Job.batch.volcano.sh]
unless: {$in: [$status.state.phase, Completed, Failed, Terminated, Aborted]}
pods: {matchLabels: {volcano.sh/job-name: $metadata.name}}
anchors:
- &replicas {$first: [$item.replicas, 0]}
makes:
- apiVersion: scheduling.volcano.sh/v1beta1
  kind: PodGroup
  spec:
    minMember:
      $if:
      - $spec.minAvailable
      - $spec.minAvailable
      - $sum: [{$each: [$spec.tasks, {$first: [$item.minAvailable, *replicas]}]}]
    queue: $spec.queue
    priorityClassName: $spec.priorityClassName
- $each:
  - $spec.tasks
  - kind: Job
    metadata: {name: {$join: [$metadata.name, '-', {$first: [$item.name, default]}]}}
    spec:
      parallelism: *replicas
      completions: *replicas
      template:
        $merge:
        - spec: {priorityClassName: $spec.priorityClassName}
        - $item.template
        - metadata:
            labels: {volcano.sh/job-name: $metadata.name, volcano.sh/task-spec: $item.name}
            annotations: {scheduling.k8s.io/group-name: $metadata.name}
