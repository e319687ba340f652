# A new service for the shop, as `helm template` would write it: without a namespace.
apiVersion: apps/v1
kind: Deployment
metadata: {name: search}
spec:
  replicas: 12
  selector: {matchLabels: {app: search}}
  template:
    metadata: {labels: {app: search}}
    spec:
      containers:
      - {name: search, image: shop/search:1, resources: {requests: {cpu: 3, memory: 8Gi}}}
