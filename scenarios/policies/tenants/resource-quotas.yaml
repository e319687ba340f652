apiVersion: v1
kind: ResourceQuota
metadata: {name: half, namespace: studio}
spec: {hard: {requests.cpu: 32}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: half, namespace: lab}
spec: {hard: {requests.cpu: 32}}
