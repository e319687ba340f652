kind: PriorityClass
metadata: {name: service}
value: 1000
---
kind: Deployment
metadata: {name: web}
spec:
  replicas: 1500
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      priorityClassName: service
      containers: [{name: web, resources: {requests: {cpu: 1, memory: 2Gi}}}]
      topologySpreadConstraints:
        - {maxSkew: 5, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}
        - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: web}}}
---
kind: PodDisruptionBudget
metadata: {name: web}
spec: {maxUnavailable: 10%, selector: {matchLabels: {app: web}}}
---
kind: StatefulSet
metadata: {name: store}
spec:
  replicas: 200
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: store}}
  template:
    metadata: {labels: {app: store}}
    spec:
      priorityClassName: service
      containers: [{name: store, resources: {requests: {cpu: 4, memory: 16Gi}}}]
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: store}}}]
---
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec: {priorityClassName: service, containers: [{name: agent, resources: {requests: {cpu: 100m, memory: 200Mi}}}]}
---
kind: PodTemplate
metadata: {name: spread}
template:
  metadata: {labels: {app: spread}}
  spec:
    containers: [{name: job}]
    topologySpreadConstraints:
      - {maxSkew: 20, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: spread}}}
---
kind: PodTemplate
metadata: {name: apart}
template:
  metadata: {labels: {app: apart}}
  spec:
    containers: [{name: job}]
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: apart}}}]
---
kind: PodTemplate
metadata: {name: near}
template:
  metadata: {labels: {app: near}}
  spec:
    containers: [{name: job}]
    affinity:
      podAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
          - {weight: 50, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: store}}}}
