# A day of the shop under Cluster Autoscaler, with a catalog of other instance types for `--karpenter` to choose from.
# The traffic curve, the types and their prices are made up.
cluster:
  files: [shop/dump.json.gz]
  catalog: shop/types.csv
  pools:
    default: {min: 3, max: 40, bootTime: 3m}
pods: {startup: 30s}
controllers:
  web: {demand: shop/web-demand.csv}
