# Three training jobs with six workers each arrive together on eight GPUs. A scheduler that places one pod at a time
# gives each job a few GPUs, so no job can start.
cluster:
  pools:
    gpu: {count: 2, cpu: 48, memory: 192Gi, gpu: 4}
workload: {traces: [gangs.csv]}
until: 4h
variants:
  default: {}
  coscheduling: {config: coscheduling}
  volcano: {config: volcano}
