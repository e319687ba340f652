apiVersion: batch/v1
kind: Job
metadata: {name: render, namespace: studio, annotations: {podsim/duration: 20m}}
spec:
  parallelism: 600
  completions: 600
  backoffLimit: 1000
  template:
    metadata: {annotations: {scheduling.volcano.sh/queue-name: studio}}
    spec:
      restartPolicy: Never
      containers: [{name: main, image: render, resources: {requests: {cpu: 1, memory: 2Gi}}}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: fold, namespace: lab, annotations: {podsim/duration: 20m}}
spec:
  parallelism: 128
  completions: 128
  template:
    metadata: {annotations: {scheduling.volcano.sh/queue-name: lab}}
    spec:
      restartPolicy: Never
      containers: [{name: main, image: fold, resources: {requests: {cpu: 1, memory: 2Gi}}}]
