# An Alertmanager of the Prometheus operator runs as a StatefulSet.
apiVersion: podsim/v1
kind: CustomKind
describes: [Alertmanager.monitoring.coreos.com]
pods: {matchLabels: {app.kubernetes.io/name: alertmanager, alertmanager: $metadata.name}}
makes:
- kind: StatefulSet
  metadata: {name: {$join: [alertmanager-, $metadata.name]}}
  spec:
    replicas: {$first: [$spec.replicas, 1]}
    podManagementPolicy: Parallel
    minReadySeconds: $spec.minReadySeconds
    volumeClaimTemplates:
    - $if:
      - $spec.storage.volumeClaimTemplate
      - $merge:
        - metadata: {name: {$join: [alertmanager-, $metadata.name, -db]}}
        - $spec.storage.volumeClaimTemplate
        - spec: {accessModes: {$if: [$spec.storage.volumeClaimTemplate.spec.accessModes, [], [ReadWriteOnce]]}}
    template:
      metadata:
        annotations: $spec.podMetadata.annotations
        labels:
          $merge:
          - $spec.podMetadata.labels
          - app.kubernetes.io/name: alertmanager
            app.kubernetes.io/instance: $metadata.name
            app.kubernetes.io/managed-by: prometheus-operator
            alertmanager: $metadata.name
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
          - - name: alertmanager
              resources: {$merge: [{requests: {memory: 200Mi}}, $spec.resources]}
            - name: config-reloader
              resources: {requests: {cpu: 10m, memory: 50Mi}}
          - $spec.containers
