# Two services use far more than they request, one by day and the other by night. Both are rolled out again on the
# second day. Packing by requests overloads nodes, and so does packing by current usage. Packing by a forecast puts the
# two services on the same nodes. The usage curves are made up.
cluster:
  files: [usage/services.yaml]
  pools:
    general: {count: 16, cpu: 8, memory: 32Gi}
pods: {startup: 2m}
usage:
  pods:
    - {workload: shop, cpu: {mean: 2.4, sd: 0.3}, series: usage/day.csv, repeat: 24h}
    - {workload: reports, cpu: {mean: 2.4, sd: 0.3}, series: usage/night.csv, repeat: 24h}
events:
  - {at: 26h, roll: {workload: shop}}
  - {at: 38h, roll: {workload: reports}}
# Turn off the default spreading of a Deployment's pods, which would outweigh the scores that are compared here.
weights: {PodTopologySpread: 0}
warmup: 2d
until: 4d
variants:
  least-allocated: {}
  most-allocated: {config: most-allocated}
  target-load: {config: target-load-packing, args: {TargetLoadPacking: {targetUtilization: 80}}}
  predicted: {config: predicted-load-packing, args: {PredictedLoadPacking: {targetUtilization: 80}}}
