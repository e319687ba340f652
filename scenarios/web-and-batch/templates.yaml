apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: serving}
value: 1000
---
apiVersion: v1
kind: PodTemplate
metadata: {name: web, namespace: shop}
template:
  metadata: {labels: {app: web}}
  spec:
    priorityClassName: serving
    topologySpreadConstraints:
      - maxSkew: 2
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector: {matchLabels: {app: web}}
    containers:
      - name: web
        image: web:1
        resources: {requests: {cpu: 1, memory: 2Gi}, limits: {memory: 4Gi}}
---
apiVersion: v1
kind: PodTemplate
metadata: {name: api, namespace: shop}
template:
  metadata: {labels: {app: api}}
  spec:
    priorityClassName: serving
    containers:
      - name: api
        image: api:1
        resources: {requests: {cpu: 2, memory: 6Gi}, limits: {memory: 12Gi}}
---
apiVersion: v1
kind: PodTemplate
metadata: {name: train, namespace: research}
template:
  spec:
    tolerations: [{key: nvidia.com/gpu, operator: Exists}]
    containers:
      - name: train
        image: train:1
        resources: {requests: {cpu: 8, memory: 32Gi}, limits: {nvidia.com/gpu: 1}}
