# KEDA's ScaledObject runs as the HorizontalPodAutoscaler that KEDA makes for it, which keeps at least one replica.
apiVersion: podsim/v1
kind: CustomKind
describes: [ScaledObject.keda.sh]
anchors:
- &paused '$metadata.annotations[autoscaling.keda.sh/paused-replicas]'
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
    behavior: $spec.advanced.horizontalPodAutoscalerConfig.behavior
    metrics:
      $each:
      - $spec.triggers
      - $if:
        - $in: [$item.type, cpu, memory]
        - type: Resource
          resource:
            name: $item.type
            target:
              $if:
              - $in: [AverageValue, $item.metricType, $item.metadata.type]
              - {type: AverageValue, averageValue: $item.metadata.value}
              - {type: Utilization, averageUtilization: {$floor: [$item.metadata.value]}}
        - type: External
          external:
            metric: {name: {$first: [$item.name, $item.type]}}
            target:
              type: AverageValue
              averageValue:
                $first: [$item.metadata.threshold, $item.metadata.lagThreshold, $item.metadata.queueLength,
                         $item.metadata.listLength, $item.metadata.targetValue, 1]
