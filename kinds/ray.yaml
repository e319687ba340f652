# A Ray cluster runs as one workload for its head and one for each group of workers. A RayJob adds its submitter.
apiVersion: podsim/v1
kind: CustomKind
describes: [RayCluster.ray.io, RayJob.ray.io, RayService.ray.io]
unless:
  $if:
  - $in: [$kind, RayJob]
  - $first: [$spec.clusterSelector, {$if: [$spec.shutdownAfterJobFinishes, $status.endTime]}]
pods: {matchLabels: {ray.io/cluster: {$first: [$status.rayClusterName, $metadata.name]}}}
anchors:
# A RayJob's cluster outlives the job unless it is told to shut down.
- &kind {$if: [$spec.shutdownAfterJobFinishes, Job, Deployment]}
- &workers
  $product:
  - $first: [$item.numOfHosts, 1]
  - $if: [$item.suspend, 0, {$min: [{$max: [0, $item.replicas, $item.minReplicas]}, $item.maxReplicas]}]
makes:
- $each:
  - - groupName: head
      replicas: 1
      template:
        $merge:
        - $first: [$spec.headGroupSpec.template, $spec.rayClusterSpec.headGroupSpec.template,
                   $spec.rayClusterConfig.headGroupSpec.template]
        - $if:
          - $first: [$spec.enableInTreeAutoscaling, $spec.rayClusterSpec.enableInTreeAutoscaling,
                     $spec.rayClusterConfig.enableInTreeAutoscaling]
          - spec:
              containers:
              - name: autoscaler
                resources:
                  $first: [$spec.autoscalerOptions.resources, $spec.rayClusterSpec.autoscalerOptions.resources,
                           $spec.rayClusterConfig.autoscalerOptions.resources, {requests: {cpu: 500m, memory: 512Mi}}]
    - $each:
      - $first: [$spec.workerGroupSpecs, $spec.rayClusterSpec.workerGroupSpecs, $spec.rayClusterConfig.workerGroupSpecs]
      - $item
  - kind: *kind
    metadata: {name: {$join: [$metadata.name, '-', $item.groupName]}}
    spec:
      $merge:
      - $if:
        - $spec.shutdownAfterJobFinishes
        - {parallelism: *workers, completions: *workers}
        - {replicas: {$if: [$spec.suspend, 0, *workers]}}
      - suspend: $spec.suspend
        template:
          $merge:
          - $item.template
          - metadata: {labels: {ray.io/cluster: $metadata.name, ray.io/group: $item.groupName}}
- $if:
  - $if: [$status.endTime, false, {$in: [{$join: [$kind, {$first: [$spec.submissionMode, K8sJobMode]}]}, RayJobK8sJobMode]}]
  - kind: Job
    spec:
      suspend: $spec.suspend
      template:
        $first:
        - $spec.submitterPodTemplate
        - spec: {containers: [{name: ray-job-submitter, resources: {requests: {cpu: 500m, memory: 200Mi}}}]}
