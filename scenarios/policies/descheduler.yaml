# Four nodes join a full cluster of four nodes. They stay empty until the descheduler evicts pods from the old nodes.
# The PodDisruptionBudgets let it evict two pods of each service at a time.
cluster:
  files: [descheduler/services.yaml]
  pools:
    old: {count: 4, cpu: 8, memory: 32Gi}
workload: {traces: [descheduler/joins.csv]}
pods: {startup: 20s}
until: 4h
descheduler: {policy: descheduler/policy.yaml, interval: 2m}
