# A training job of Kubeflow runs as one Job for each type of replica.
apiVersion: podsim/v1
kind: CustomKind
describes: [PyTorchJob.kubeflow.org, TFJob.kubeflow.org, MPIJob.kubeflow.org, XGBoostJob.kubeflow.org,
            PaddleJob.kubeflow.org, JAXJob.kubeflow.org, MXJob.kubeflow.org]
unless: $status.completionTime
pods: {matchLabels: {training.kubeflow.org/job-name: $metadata.name}}
anchors:
- &replicas {$first: [$item.replicas, 1]}
- &type {$lower: [$key]}
makes:
- $each:
  - $first: [$spec.pytorchReplicaSpecs, $spec.tfReplicaSpecs, $spec.mpiReplicaSpecs, $spec.xgbReplicaSpecs,
             $spec.paddleReplicaSpecs, $spec.jaxReplicaSpecs, $spec.mxReplicaSpecs]
  - kind: Job
    metadata: {name: {$join: [$metadata.name, '-', *type]}}
    spec:
      suspend: $spec.runPolicy.suspend
      parallelism: *replicas
      completions: *replicas
      backoffLimit: $spec.runPolicy.backoffLimit
      activeDeadlineSeconds: $spec.runPolicy.activeDeadlineSeconds
      template:
        $merge:
        - $item.template
        - metadata: {labels: {training.kubeflow.org/job-name: $metadata.name, training.kubeflow.org/replica-type: *type}}
