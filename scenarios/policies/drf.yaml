# The example of the DRF paper (Ghodsi et al., NSDI 2011): on 9 CPUs and 18 GB, tasks of (1, 4) and (3, 1) get 3 and 2.
cluster:
  pools:
    one: {count: 1, cpu: 9, memory: 18Gi}
workload: {traces: [drf.csv]}
variants:
  drf: {config: kube-batch}
  first-come: {}
