# One team floods the queue, and the other team waits behind it. A ResourceQuota is fair, but leaves the cluster half
# empty once the small team is done. ElasticQuotas and Volcano's queues are fair too, and lend idle capacity to the busy
# team.
cluster:
  files: [tenants/jobs.yaml]
  pools:
    general: {count: 8, cpu: 8, memory: 32Gi}
until: 4h
variants:
  first-come: {}
  resource-quota: {cluster: {files: [tenants/jobs.yaml, tenants/resource-quotas.yaml]}}
  elastic-quota: {cluster: {files: [tenants/jobs.yaml, tenants/elastic-quotas.yaml]}, config: capacity-scheduling}
  volcano: {config: volcano}
