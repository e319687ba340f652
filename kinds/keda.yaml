# KEDA's ScaledObject runs as the HorizontalPodAutoscaler that KEDA makes for it, which keeps at least one replica.
apiVersion: podsim/v1
kind: CustomKind
describes: [ScaledObject.keda.sh]
anchors:
- &paused '$metadata.annotations[autoscaling.keda.sh/paused-replicas]'
- &target
  $if:
  - $in: [AverageValue, $item.metricType, $item.metadata.type]
  - {type: AverageValue, averageValue: $item.metadata.value}
  - {type: Utilization, averageUtilization: {$floor: [$item.metadata.value]}}
# KEDA removes the autoscaler of a paused object, and its target keeps the replicas that it has.
unless: {$if: [{$join: [*paused, ' replicas']}, false, '$metadata.annotations[autoscaling.keda.sh/paused]']}
makes:
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  scalesFromZero: {$first: [*paused, $spec.minReplicaCount]}
  metadata:
    name: {$first: [$spec.advanced.horizontalPodAutoscalerConfig.name, {$join: [keda-hpa-, $metadata.name]}]}
  spec:
    scaleTargetRef: {kind: {$first: [$spec.scaleTargetRef.kind, Deployment]}, name: $spec.scaleTargetRef.name}
    minReplicas: {$max: [1, {$first: [*paused, $spec.minReplicaCount]}]}
    maxReplicas: {$max: [1, {$first: [*paused, $spec.maxReplicaCount, 100]}]}
    behavior:
      $merge:
      - $spec.advanced.horizontalPodAutoscalerConfig.behavior
      - scaleDown: {$if: ['$metadata.annotations[autoscaling.keda.sh/paused-scale-in]', {selectPolicy: Disabled}]}
        scaleUp: {$if: ['$metadata.annotations[autoscaling.keda.sh/paused-scale-out]', {selectPolicy: Disabled}]}
    metrics:
      $each:
      - $spec.triggers
      - $if:
        - $in: [$item.type, cpu, memory]
        - $if:
          - $item.metadata.containerName
          - type: ContainerResource
            containerResource: {name: $item.type, container: $item.metadata.containerName, target: *target}
          - type: Resource
            resource: {name: $item.type, target: *target}
        - type: External
          external:
            metric: {name: {$first: [$item.name, $item.type]}}
            target:
              type: AverageValue
              averageValue:
                $first: [$item.metadata.threshold, $item.metadata.lagThreshold, $item.metadata.queueLength,
                         $item.metadata.listLength, $item.metadata.targetValue, 1]
