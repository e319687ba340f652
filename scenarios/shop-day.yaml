# A day of the shop with both autoscalers. The HorizontalPodAutoscaler scales the web pods with the traffic, and Cluster
# Autoscaler scales the nodes with the pods. The traffic curve is made up.
cluster:
  files: [shop/dump.json.gz]
  pools:
    default: {min: 3, max: 40, bootTime: 3m, pricePerHour: 0.38, idleWatts: 45, peakWatts: 120}
pods: {startup: 30s}
controllers:
  web: {demand: shop/web-demand.csv}
