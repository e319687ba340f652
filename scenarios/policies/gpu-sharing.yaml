# Pods that share GPUs are packed until they ask for 130% of the cluster. FGD leaves the least unusable. The pods are made up.
cluster:
  pools:
    two: {count: 30, cpu: 48, memory: 256Gi, gpu: 2}
    eight: {count: 20, cpu: 96, memory: 768Gi, gpu: 8}
workload: {traces: [gpu-pods.csv], fill: 1.3}
variants:
  default: {}
  best-fit: {config: gpu-best-fit}
  fgd: {config: fgd}
