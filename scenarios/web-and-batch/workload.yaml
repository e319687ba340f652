# This command generates traces/web-and-batch.csv.gz from this file:
#   podsim generate scenarios/web-and-batch/workload.yaml -o traces/web-and-batch.csv.gz
cluster:
  files: [templates.yaml]
workload:
  generate:
    length: 1d
    streams:
      web-base: {atStart: 18, template: web, namespace: shop}
      web:
        perHour: 23
        daily: &afternoon {amplitude: 0.5, peak: 15h}
        template: web
        namespace: shop
        duration: &replica {distribution: gamma, mean: 2h, shape: 3, step: 1s}
      api: {perHour: 9, daily: *afternoon, template: api, namespace: shop, duration: *replica}
      batch:
        perHour: 360
        daily: *afternoon
        namespace: batch
        sizes:
          - {cpu: 500m, memory: 1Gi}
          - {cpu: 1, memory: 4Gi}
          - {cpu: 2, memory: 4Gi}
          - {cpu: 2, memory: 12Gi}
          - {cpu: 4, memory: 8Gi}
        duration: {distribution: lognormal, mean: 10m, sd: 13m, step: 1s}
      large:
        perHour: 7
        daily: *afternoon
        namespace: batch
        cpu: 12
        memory: 40Gi
        duration: {distribution: lognormal, mean: 27m, sd: 18m, step: 1s}
      train:
        perHour: 4.5
        daily: *afternoon
        template: train
        namespace: research
        gpu: {values: [1, 2, 4], weights: [3, 2, 1]}
        duration: {distribution: lognormal, mean: 85m, sd: 1h, step: 1s}
