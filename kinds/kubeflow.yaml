# A training job of Kubeflow runs as one Job for each type of replica.
apiVersion: podsim/v1
kind: CustomKind
describes: [PyTorchJob.kubeflow.org, TFJob.kubeflow.org, MPIJob.kubeflow.org, XGBoostJob.kubeflow.org,
            PaddleJob.kubeflow.org, JAXJob.kubeflow.org, MXJob.kubeflow.org]
unless: $status.completionTime
pods: {matchLabels: {training.kubeflow.org/job-name: $metadata.name}}
anchors:
- &type {$lower: [$key]}
- &replicas {$first: [$item.replicas, {$if: [{$in: [{$join: [$kind, *type]}, MPIJobworker]}, 0, 1]}]}
- &labels {training.kubeflow.org/job-name: $metadata.name, training.kubeflow.org/replica-type: *type}
makes:
- $each:
  - $first: [$spec.pytorchReplicaSpecs, $spec.tfReplicaSpecs, $spec.mpiReplicaSpecs, $spec.xgbReplicaSpecs,
             $spec.paddleReplicaSpecs, $spec.jaxReplicaSpecs, $spec.mxReplicaSpecs]
  - kind: Job
    metadata: {name: {$join: [$metadata.name, '-', *type]}}
    # An MPIJob's launcher is created late, and its two operators label their pods in different ways.
    pods: {$if: [{$in: [$kind, MPIJob]}, null, {matchLabels: *labels}]}
    spec:
      suspend: $spec.runPolicy.suspend
      parallelism: *replicas
      completions: *replicas
      backoffLimit: $spec.runPolicy.backoffLimit
      activeDeadlineSeconds: $spec.runPolicy.activeDeadlineSeconds
      template:
        $merge:
        - $item.template
        - metadata: {labels: *labels}
