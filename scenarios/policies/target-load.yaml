# Some pods use a quarter of what they request, and the greedy ones use three times what they request. Packing by
# requests overloads the nodes that get the greedy pods. TargetLoadPacking scores by measured usage, and packs without
# overload. The pods are made up.
cluster:
  files: [usage/uneven.yaml]
  pools:
    general: {count: 24, cpu: 16, memory: 64Gi}
usage:
  pods:
    - {workload: greedy, cpu: 3}
    - {workload: idle, cpu: 0.25}
warmup: 4h
until: 12h
variants:
  least-allocated: {}
  most-allocated: {config: most-allocated}
  target-load: {config: target-load-packing, args: {TargetLoadPacking: {targetUtilization: 70}}}
