# Does placing all waiting pods together bring more of them to their data than placing them one at a time?
#   podsim compare scenarios/architectures/locality.yaml
cluster:
  pools:
    cell: {count: 48, cpu: 2, memory: 8Gi, zones: [rack-1, rack-2, rack-3, rack-4]}
workload:
  generate:
    length: 2h
    streams:
      scan:
        perHour: 2400
        bursts: {factor: 4, length: 1m, gap: 5m}
        duration: {distribution: exponential, mean: 100s}
        cpu: 1
        memory: 2Gi
        input: {copies: 3, size: 4Gi}
seeds: 10
variants:
  one-at-a-time: {config: data-locality}
  delay-scheduling: {architecture: yarn, yarn: {rackDelay: 40}}
  flow: {architecture: quincy}
