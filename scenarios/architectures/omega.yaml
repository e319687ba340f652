# The question of the Omega paper: what happens to batch jobs as service jobs take longer to decide on?
#   podsim compare scenarios/architectures/omega.yaml
#   podsim plot sweep --metric batch_job_wait_mean_s -o omega.pdf
cluster:
  pools:
    cell: {count: 200, cpu: 4, memory: 16Gi}
workload:
  generate:
    length: 2h
    streams:
      batch:
        perHour: 180
        count: {distribution: exponential, mean: 40}
        duration: {distribution: exponential, mean: 120s}
        cpu: 1
        memory: 4Gi
      service:
        service: true
        perHour: 30
        count: {distribution: exponential, mean: 5}
        duration: {distribution: exponential, mean: 3000s}
        cpu: 1
        memory: 4Gi
config: random
seeds: 10
decisionTime: {perJob: 100ms, perPod: 5ms}
schedulers:
  - {name: service, takes: {kind: service}}
  - {name: batch}
variants:
  monolithic: {architecture: monolithic}
  mesos: {architecture: mesos, mesos: {offers: all}}
  shared-state: {architecture: shared-state}
  all-or-nothing: {architecture: shared-state, sharedState: {commit: all-or-nothing}}
  coarse: {architecture: shared-state, sharedState: {conflicts: versions}}
sweep:
  schedulers.service.decisionTime.perJob: [100ms, 1s, 10s, 30s, 60s]
