# A Ray cluster runs as one workload for its head and one for each group of workers. A RayJob adds its submitter.
apiVersion: podsim/v1
kind: CustomKind
describes: [RayCluster.ray.io, RayJob.ray.io, RayService.ray.io]
anchors:
- &cluster {$first: [$status.rayClusterName, $status.activeServiceStatus.rayClusterName, $metadata.name]}
# A RayJob's cluster outlives the job unless it is told to shut down.
- &kind {$if: [$spec.shutdownAfterJobFinishes, Job, Deployment]}
- &workers
  $product:
  - $first: [$item.numOfHosts, 1]
  - $if: [$item.suspend, 0, {$min: [{$max: [0, $item.replicas, $item.minReplicas]}, $item.maxReplicas]}]
- &labels {ray.io/cluster: *cluster, ray.io/group: {$first: [$item.groupLabel, $item.groupName]}}
- &submitter
  name: ray-job-submitter
  resources: {requests: {cpu: 500m, memory: 200Mi}, limits: {cpu: 1, memory: 1Gi}}
- &autoscaler {cpu: 500m, memory: 512Mi}
unless: {$if: [$spec.shutdownAfterJobFinishes, $status.endTime]}
pods: {matchLabels: {ray.io/cluster: *cluster}}
makes:
- $each:
  # A RayJob with a clusterSelector runs on a cluster that is there already.
  - $if:
    - $spec.clusterSelector
    - []
    - - groupName: head
        groupLabel: headgroup
        nodeType: head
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
                             $spec.rayClusterConfig.autoscalerOptions.resources,
                             {requests: *autoscaler, limits: *autoscaler}]
          - $if: [{$in: [$spec.submissionMode, SidecarMode]}, {spec: {containers: [*submitter]}}]
      - $each:
        - $first: [$spec.workerGroupSpecs, $spec.rayClusterSpec.workerGroupSpecs, $spec.rayClusterConfig.workerGroupSpecs]
        - $item
  - kind: *kind
    metadata: {name: {$join: [$metadata.name, '-', $item.groupName]}}
    pods: {matchLabels: *labels}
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
          - metadata: {labels: *labels}
          - metadata: {labels: {ray.io/is-ray-node: 'yes', ray.io/node-type: {$first: [$item.nodeType, worker]}}}
- $if:
  - $if: [$status.endTime, false, {$in: [{$join: [$kind, {$first: [$spec.submissionMode, K8sJobMode]}]}, RayJobK8sJobMode]}]
  - kind: Job
    spec:
      suspend: $spec.suspend
      template: {$first: [$spec.submitterPodTemplate, {spec: {containers: [*submitter]}}]}
