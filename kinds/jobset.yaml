# A JobSet runs as one Job for each of its replicatedJobs, with the pods of all that job's replicas.
apiVersion: podsim/v1
kind: CustomKind
describes: [JobSet.jobset.x-k8s.io]
unless: $status.terminalState
pods: {matchLabels: {jobset.sigs.k8s.io/jobset-name: $metadata.name}}
anchors:
- &replicas {$first: [$item.replicas, 1]}
- &parallelism {$first: [$item.template.spec.parallelism, 1]}
makes:
- $each:
  - $spec.replicatedJobs
  - kind: Job
    metadata: {name: {$join: [$metadata.name, '-', $item.name]}}
    spec:
      suspend: $spec.suspend
      parallelism: {$product: [*replicas, {$min: [*parallelism, $item.template.spec.completions]}]}
      completions: {$product: [*replicas, {$first: [$item.template.spec.completions, *parallelism]}]}
      backoffLimit: $item.template.spec.backoffLimit
      activeDeadlineSeconds: $item.template.spec.activeDeadlineSeconds
      template:
        $merge:
        - $item.template.spec.template
        - metadata:
            labels:
              jobset.sigs.k8s.io/jobset-name: $metadata.name
              jobset.sigs.k8s.io/replicatedjob-name: $item.name
