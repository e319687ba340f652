# Everything at once on 1,000 nodes: services with spreading and anti-affinity, a rolling update, random failures, the loss
# of a zone, and batch pods of three priorities that ask for more than there is.
cluster:
  files: [services.yaml]
  pools:
    small: {count: 400, cpu: 15890m, memory: 62Gi, zones: [a, b, c]}
    medium: {count: 400, cpu: 31890m, memory: 126Gi, zones: [a, b, c]}
    large: {count: 200, cpu: 95890m, memory: 766Gi, zones: [a, b, c]}
workload:
  generate:
    length: 3h
    streams:
      plain: &batch
        perHour: 62000
        cpu: [250m, 700m, 1300m, 2100m, 3400m, 6600m]
        memory: [600Mi, 1500Mi, 3000Mi, 5000Mi, 9000Mi, 17000Mi]
        duration: {distribution: lognormal, mean: 10m, sd: 13m}
        priority: [0, 0, 0, 100, 500]
      spread: {<<: *batch, perHour: 20000, template: spread}
      apart: {<<: *batch, perHour: 3000, template: apart}
      near: {<<: *batch, perHour: 15000, template: near}
failures:
  random: {mtbf: 2d, repair: 20m}
events:
  - {at: 30m, roll: web}
  - {at: 90m, fail: {zone: c}, for: 20m}
  - {at: 150m, drain: {pool: small, zone: a}, for: 10m}
