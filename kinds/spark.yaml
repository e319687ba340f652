# A SparkApplication runs as one Job for its driver and one for its executors.
apiVersion: podsim/v1
kind: CustomKind
describes: [SparkApplication.sparkoperator.k8s.io]
unless: {$in: [$status.applicationState.state, COMPLETED, FAILED]}
pods: {matchLabels: {sparkoperator.k8s.io/app-name: $metadata.name}}
anchors:
- &heap {$mebibytes: [{$first: [$item.pod.memory, $item.memory, 1g]}]}
# Spark adds a share of the heap, and at least 384 MiB. The share is larger for languages that run outside the JVM.
- &overhead
  $first:
  - $mebibytes: [{$first: [$item.pod.memoryOverhead, $item.overhead]}]
  - $max:
    - $mebibytes: [{$first: [$item.minOverhead, 384]}]
    - $floor:
      - $product:
        - *heap
        - $first:
          - $item.factor
          - $spec.memoryOverheadFactor
          - $spec.sparkConf[spark.kubernetes.memoryOverheadFactor]
          - $if: [{$in: [$spec.type, Python, R]}, 0.4, 0.1]
- &memory
  $join:
  - $sum: [*heap, *overhead, {$mebibytes: [{$first: [$item.pyspark, 0]}]}, {$mebibytes: [{$first: [$item.offHeap, 0]}]}]
  - Mi
- &isDynamic {$first: [$spec.dynamicAllocation.enabled, '$spec.sparkConf[spark.dynamicAllocation.enabled]']}
- &labels {spark-role: $item.role, sparkoperator.k8s.io/app-name: $metadata.name}
- &instances {$first: [$spec.executor.instances, '$spec.sparkConf[spark.executor.instances]']}
makes:
- $each:
  - - role: driver
      count: 1
      pod: $spec.driver
      request: $spec.sparkConf[spark.kubernetes.driver.request.cores]
      cores: $spec.sparkConf[spark.driver.cores]
      memory: $spec.sparkConf[spark.driver.memory]
      overhead: $spec.sparkConf[spark.driver.memoryOverhead]
      minOverhead: $spec.sparkConf[spark.driver.minMemoryOverhead]
      factor: $spec.sparkConf[spark.driver.memoryOverheadFactor]
      limit: $spec.sparkConf[spark.kubernetes.driver.limit.cores]
    - role: executor
      count:
        $if:
        - *isDynamic
        - $max:
          - 1
          - *instances
          - $spec.dynamicAllocation.initialExecutors
          - $spec.dynamicAllocation.minExecutors
          - $spec.sparkConf[spark.dynamicAllocation.initialExecutors]
          - $spec.sparkConf[spark.dynamicAllocation.minExecutors]
        - $first: [*instances, 1]
      pod: $spec.executor
      request: $spec.sparkConf[spark.kubernetes.executor.request.cores]
      cores: $spec.sparkConf[spark.executor.cores]
      memory: $spec.sparkConf[spark.executor.memory]
      overhead: $spec.sparkConf[spark.executor.memoryOverhead]
      minOverhead: $spec.sparkConf[spark.executor.minMemoryOverhead]
      factor: $spec.sparkConf[spark.executor.memoryOverheadFactor]
      limit: $spec.sparkConf[spark.kubernetes.executor.limit.cores]
      pyspark: {$if: [{$in: [$spec.type, Python]}, '$spec.sparkConf[spark.executor.pyspark.memory]']}
      offHeap: {$if: ['$spec.sparkConf[spark.memory.offHeap.enabled]', '$spec.sparkConf[spark.memory.offHeap.size]']}
  - kind: Job
    metadata: {name: {$join: [$metadata.name, '-', $item.role]}}
    # Under dynamic allocation, a running application may rightly have fewer executors than it began with.
    pods: {$if: [*isDynamic, null, {matchLabels: *labels}]}
    spec:
      suspend: $spec.suspend
      parallelism: $item.count
      completions: $item.count
      template:
        $merge:
        - $item.pod.template
        - metadata:
            annotations: $item.pod.annotations
            labels: {$merge: [$item.pod.labels, *labels]}
          spec:
            nodeSelector: {$merge: [$spec.nodeSelector, $item.pod.nodeSelector]}
            affinity: $item.pod.affinity
            tolerations: $item.pod.tolerations
            priorityClassName: $item.pod.priorityClassName
            schedulerName: $item.pod.schedulerName
            terminationGracePeriodSeconds: $item.pod.terminationGracePeriodSeconds
            initContainers: $item.pod.initContainers
            containers:
            - name: {$join: [spark-kubernetes-, $item.role]}
              resources:
                requests:
                  cpu: {$first: [$item.pod.coreRequest, $item.request, $item.pod.cores, $item.cores, 1]}
                  memory: *memory
                limits:
                  $merge:
                  - cpu: {$first: [$item.pod.coreLimit, $item.limit]}
                    memory: {$first: [{$join: [{$mebibytes: [$item.pod.memoryLimit]}, Mi]}, *memory]}
                  - $entry: [$item.pod.gpu.name, $item.pod.gpu.quantity]
            - $each: [$item.pod.sidecars, $item]
