# Each server of the Prometheus operator runs as one StatefulSet, with the replicas of all its shards.
apiVersion: podsim/v1
kind: CustomKind
describes: [Prometheus.monitoring.coreos.com, PrometheusAgent.monitoring.coreos.com, Alertmanager.monitoring.coreos.com,
            ThanosRuler.monitoring.coreos.com]
anchors:
- &isPrometheus {$in: [$kind, Prometheus, PrometheusAgent]}
- &isAgent {$in: [$kind, PrometheusAgent]}
- &container {$if: [*isPrometheus, prometheus, {$if: [{$in: [$kind, ThanosRuler]}, thanos-ruler, alertmanager]}]}
- &name {$join: [{$if: [*isAgent, prom-agent, *container]}, '-', $metadata.name]}
- &volume {$join: [*name, {$if: [{$in: [$kind, ThanosRuler]}, -data, -db]}]}
- &hasClaim {$if: [{$first: [$spec.storage.emptyDir, $spec.storage.ephemeral]}, false, $spec.storage.volumeClaimTemplate]}
# These are the defaults of the operator's flags --config-reloader-cpu-request and the like.
- &reloader {cpu: 10m, memory: 50Mi}
- &selected
  $merge:
  - app.kubernetes.io/name: {$if: [*isAgent, prometheus-agent, *container]}
    app.kubernetes.io/instance: $metadata.name
    app.kubernetes.io/managed-by: prometheus-operator
    operator.prometheus.io/name: {$if: [*isPrometheus, $metadata.name]}
  - $if: [*isAgent, {}, {$entry: [*container, $metadata.name]}]
unless: $spec.paused
pods:
  matchLabels:
    $if:
    - *isAgent
    - {app.kubernetes.io/name: prometheus-agent, app.kubernetes.io/instance: $metadata.name}
    - $merge: [{app.kubernetes.io/name: *container}, {$entry: [*container, $metadata.name]}]
makes:
- kind: {$if: [{$in: [$spec.mode, DaemonSet]}, DaemonSet, StatefulSet]}
  metadata: {name: *name}
  spec:
    replicas: {$product: [{$first: [$spec.replicas, 1]}, {$max: [1, $spec.shards]}]}
    podManagementPolicy: {$first: [$spec.podManagementPolicy, Parallel]}
    minReadySeconds: $spec.minReadySeconds
    volumeClaimTemplates:
    - $if:
      - *hasClaim
      - $merge:
        - metadata: {name: *volume}
        - $spec.storage.volumeClaimTemplate
        - spec: {accessModes: {$if: [$spec.storage.volumeClaimTemplate.spec.accessModes, [], [ReadWriteOnce]]}}
    template:
      metadata:
        annotations: $spec.podMetadata.annotations
        labels: {$merge: [$spec.podMetadata.labels, *selected]}
      spec:
        schedulerName: $spec.schedulerName
        nodeSelector: $spec.nodeSelector
        affinity: $spec.affinity
        tolerations: $spec.tolerations
        priorityClassName: $spec.priorityClassName
        hostNetwork: $spec.hostNetwork
        terminationGracePeriodSeconds: {$first: [$spec.terminationGracePeriodSeconds, {$if: [*isPrometheus, 600, 120]}]}
        topologySpreadConstraints:
          $each:
          - $spec.topologySpreadConstraints
          - maxSkew: $item.maxSkew
            minDomains: $item.minDomains
            topologyKey: $item.topologyKey
            whenUnsatisfiable: $item.whenUnsatisfiable
            nodeAffinityPolicy: $item.nodeAffinityPolicy
            nodeTaintsPolicy: $item.nodeTaintsPolicy
            matchLabelKeys: $item.matchLabelKeys
            labelSelector: {$merge: [$item.labelSelector, {$if: [$item.additionalLabelSelectors, {matchLabels: *selected}]}]}
        volumes:
        - $if:
          - *hasClaim
          - null
          - $if:
            - $spec.storage.ephemeral
            - {name: *volume, ephemeral: $spec.storage.ephemeral}
            - {name: *volume, emptyDir: {$first: [$spec.storage.emptyDir, {}]}}
        - $each: [$spec.volumes, $item]
        initContainers: $spec.initContainers
        containers:
          $merge:
          - - name: *container
              resources: {$merge: [{$if: [*isPrometheus, {}, {requests: {memory: 200Mi}}]}, $spec.resources]}
              ports:
              - $if: [{$in: [$kind, Alertmanager]}, {containerPort: 9094}]
              - $if: [*isPrometheus, {$if: [$spec.listenLocal, null, {containerPort: 9090}]}]
            - name: config-reloader
              resources: {requests: *reloader, limits: *reloader}
            - $if: [$spec.thanos, {name: thanos-sidecar, resources: $spec.thanos.resources}]
          - $spec.containers
