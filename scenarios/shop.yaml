# A kubectl dump of a small shop, and two other instance types to consider. The shop and the prices are made up.
cluster:
  files: [shop/dump.json.gz]
  poolLabel: node.kubernetes.io/instance-type
  pools:
    standard-8: {pricePerHour: 0.38}
    compute-16: {count: 0, cpu: 15890m, memory: 29Gi, pods: 110, zones: [a, b, c], pricePerHour: 0.62}
    memory-4: {count: 0, cpu: 3920m, memory: 30Gi, pods: 58, zones: [a, b, c], pricePerHour: 0.25}
