apiVersion: scheduling.x-k8s.io/v1alpha1
kind: ElasticQuota
metadata: {name: half, namespace: studio}
spec: {min: {cpu: 32, memory: 128Gi}}
---
apiVersion: scheduling.x-k8s.io/v1alpha1
kind: ElasticQuota
metadata: {name: half, namespace: lab}
spec: {min: {cpu: 32, memory: 128Gi}}
