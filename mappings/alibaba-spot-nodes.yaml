# Reads node_info_df.csv of Alibaba's spot-GPU trace.
of: nodes
note: the table has no memory, so each node gets 1Ti
columns:
  name: {column: node_name, prefix: node-}
  cpu: cpu_num
  gpu: gpu_capacity_num
  gpu_models: gpu_model
  memory: {value: 1Ti}
