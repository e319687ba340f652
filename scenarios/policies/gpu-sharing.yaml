# Pods that share GPUs arrive until they request 130% of the cluster. FGD leaves the least GPU capacity unusable,
# because it keeps the T4 GPUs for the pods that accept no other model. The mix of pods is made up to show that. On
# other mixes, best fit can win.
cluster:
  pools:
    two: {count: 60, cpu: 48, memory: 256Gi, gpu: 2, gpuModel: T4}
    eight: {count: 20, cpu: 96, memory: 768Gi, gpu: 8, gpuModel: A100}
workload: {traces: [gpu-pods.csv], fill: 1.3}
variants:
  default: {}
  random: {config: gpu-random}
  dot-product: {config: gpu-dot-product}
  clustering: {config: gpu-clustering}
  packing: {config: gpu-packing}
  best-fit: {config: gpu-best-fit}
  fgd: {config: fgd}
