# Reads vmtable.csv of Azure's public dataset V1. Each virtual machine becomes a pod that runs until the machine was
# deleted. V2 has the same columns, but podsim refuses its sizes, which are buckets such as ">24".
note: each virtual machine is a pod, its memory is taken for Gi, and the ends of the 30 days count as real ones
header: [vm_id, subscription_id, deployment_id, created, deleted, max_cpu, avg_cpu, p95_max_cpu, category, cores, memory]
rowsMatch: '^([A-Za-z0-9+/=]{40,},){3}\d+,\d+,([0-9.eE+-]*,){3}[A-Za-z-]*,[0-9.]+,[0-9.]+$'
columns:
  time: created
  end: deleted
  cpu: cores
  memory: memory:Gi
