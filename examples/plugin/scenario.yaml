# Pods without GPUs use up the CPUs of GPU nodes, and strand their cards. keep_gpus_free.c steers them elsewhere.
#
#   podsim compare examples/plugin/scenario.yaml --plugin build/keep_gpus_free.so
cluster:
  pools:
    plain: {count: 30, cpu: 32, memory: 128Gi}
    gpu: {count: 20, cpu: 96, memory: 768Gi, gpu: 8}
workload: {traces: [pods.csv], fill: 1}
variants:
  default: {}
  keep-gpus-free: {weights: {KeepGpusFree: 5}}
