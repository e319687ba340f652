# A Prometheus of the Prometheus operator runs as one StatefulSet, with the replicas of all its shards.
apiVersion: podsim/v1
kind: CustomKind
describes: [Prometheus.monitoring.coreos.com]
pods: {matchLabels: {app.kubernetes.io/name: prometheus, prometheus: $metadata.name}}
makes:
- kind: StatefulSet
  metadata: {name: {$join: [prometheus-, $metadata.name]}}
  spec:
    replicas: {$product: [{$first: [$spec.replicas, 1]}, {$first: [$spec.shards, 1]}]}
    podManagementPolicy: Parallel
    minReadySeconds: $spec.minReadySeconds
    volumeClaimTemplates:
    - $if:
      - $spec.storage.volumeClaimTemplate
      - $merge:
        - metadata: {name: {$join: [prometheus-, $metadata.name, -db]}}
        - $spec.storage.volumeClaimTemplate
        - spec: {accessModes: {$if: [$spec.storage.volumeClaimTemplate.spec.accessModes, [], [ReadWriteOnce]]}}
    template:
      metadata:
        annotations: $spec.podMetadata.annotations
        labels:
          $merge:
          - $spec.podMetadata.labels
          - app.kubernetes.io/name: prometheus
            app.kubernetes.io/instance: $metadata.name
            app.kubernetes.io/managed-by: prometheus-operator
            prometheus: $metadata.name
      spec:
        nodeSelector: $spec.nodeSelector
        affinity: $spec.affinity
        tolerations: $spec.tolerations
        topologySpreadConstraints: $spec.topologySpreadConstraints
        priorityClassName: $spec.priorityClassName
        volumes: $spec.volumes
        initContainers: $spec.initContainers
        containers:
          $merge:
          - - name: prometheus
              resources: $spec.resources
            - name: config-reloader
              resources: {requests: {cpu: 10m, memory: 50Mi}}
            - $if: [$spec.thanos, {name: thanos-sidecar, resources: $spec.thanos.resources}]
          - $spec.containers
