# Reads job_info_df.csv of Alibaba's spot-GPU trace. It is written from the publisher's description of the table.
of: pods
note: a job is a gang of its workers, which ask for no memory; HP jobs may preempt Spot jobs
gangs: true
columns:
  time: submit_time
  name: {column: job_name, prefix: job-}
  namespace: {column: organization, prefix: org-}
  duration: duration
  count: worker_num
  cpu: cpu_request
  gpu: gpu_request
  gpu_models: gpu_model
  priority: {column: job_type, values: {HP: 1000, Spot: 0}}
