# Pods of 36 sizes on 5,000 nodes, at about 70% load: a million of them in 3 hours.
cluster:
  pools:
    small: {count: 2000, cpu: 15890m, memory: 62Gi, zones: [a, b, c]}
    medium: {count: 2000, cpu: 31890m, memory: 126Gi, zones: [a, b, c]}
    large: {count: 1000, cpu: 95890m, memory: 766Gi, zones: [a, b, c]}
workload:
  generate:
    length: 3h
    streams:
      pod:
        perHour: 333333
        cpu: [250m, 700m, 1300m, 2100m, 3400m, 6600m]
        memory: [600Mi, 1500Mi, 3000Mi, 5000Mi, 9000Mi, 17000Mi]
        duration: {distribution: lognormal, mean: 10m, sd: 13m}
