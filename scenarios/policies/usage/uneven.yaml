apiVersion: batch/v1
kind: CronJob
metadata: {name: greedy, annotations: {podsim/duration: 3h}}
spec:
  schedule: "*/4 * * * *"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers: [{name: main, image: greedy, resources: {requests: {cpu: 1, memory: 1Gi}}}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: idle, annotations: {podsim/duration: 3h}}
spec:
  schedule: "*/3 * * * *"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers: [{name: main, image: idle, resources: {requests: {cpu: 1, memory: 1Gi}}}]
