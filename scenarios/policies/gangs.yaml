# Three training jobs of six workers start at once on eight GPUs. One pod at a time, each job gets a few, and none can run.
cluster:
  pools:
    gpu: {count: 2, cpu: 48, memory: 192Gi, gpu: 4}
workload: {traces: [gangs.csv]}
until: 4h
variants:
  default: {}
  coscheduling: {config: coscheduling}
  volcano: {config: volcano}
