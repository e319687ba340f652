# Reads the Philly and Helios traces, in the reduced form of Gen-Parallel-Workloads.
of: pods
note: a job is a gang with a pod for each of its nodes, which share its GPUs and CPUs and ask for no memory
gangs: true
columns:
  time: {column: interval, cumulative: true}
  name: {column: u_id, prefix: job-}
  namespace: {column: user, prefix: user-}
  duration: run_time
  count: node_num
  cpu: {column: cpu_num, total: true}
  gpu: {column: gpu_num, total: true}
