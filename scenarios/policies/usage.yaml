# Two services burst far above their requests, one by day and one by night, and both are rolled out again on the second
# day. Packing by requests overloads nodes, and so does packing by the usage of the moment. A forecast pairs the two
# services up. The curves are made up.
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
# The default spreading of a Deployment's pods would outweigh any of these scores.
weights: {PodTopologySpread: 0}
warmup: 2d
until: 4d
variants:
  least-allocated: {}
  most-allocated: {config: most-allocated}
  target-load: {config: target-load-packing, args: {TargetLoadPacking: {targetUtilization: 80}}}
  predicted: {config: predicted-load-packing, args: {PredictedLoadPacking: {targetUtilization: 80}}}
