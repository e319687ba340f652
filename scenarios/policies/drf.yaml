# The example from the Dominant Resource Fairness paper (Ghodsi et al., NSDI 2011). The cluster has 9 CPUs and 18 GB.
# One user's tasks need 1 CPU and 4 GB, and the other's need 3 CPUs and 1 GB. DRF runs 3 tasks of the first user and 2
# of the second.
cluster:
  pools:
    one: {count: 1, cpu: 9, memory: 18Gi}
workload: {traces: [drf.csv]}
variants:
  drf: {config: kube-batch}
  first-come: {}
