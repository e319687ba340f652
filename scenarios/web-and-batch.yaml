# A day of web replicas, batch jobs and GPU training on one cluster in three zones. The workload is synthetic.
cluster:
  files: [web-and-batch/templates.yaml]
  pools:
    general: {count: 30, cpu: 15800m, memory: 60Gi, zones: [a, b, c], pricePerHour: 0.77}
    gpu:
      count: 6
      cpu: 47
      memory: 180Gi
      gpu: 4
      gpuModel: A10G
      zones: [a, b]
      pricePerHour: 5.67
      taints: [{key: nvidia.com/gpu, effect: NoSchedule}]
workload:
  traces: [../traces/web-and-batch.csv.gz]
