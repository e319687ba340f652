# How the wait grows with load, under spreading and under packing. This is the experiment of
# docs/walkthroughs/figure.md.
cluster:
  files: [web-and-batch/templates.yaml]
  pools:
    general: {count: 30, cpu: 15800m, memory: 60Gi, zones: [a, b, c]}
    gpu: {count: 6, cpu: 47, memory: 180Gi, gpu: 4, zones: [a, b], taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}
workload: {traces: [../traces/web-and-batch.csv.gz]}
variants:
  Spread: {config: default}
  Packed: {config: most-allocated}
sweep: {workload.load: 0.8..1.4:0.1}
seeds: 10
warmup: 1h
