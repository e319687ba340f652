# These kinds make pods although they hold no pod template, and podsim cannot tell which.
apiVersion: podsim/v1
kind: CustomKind
describes:
- ScheduledSparkApplication.sparkoperator.k8s.io
- TrainJob.trainer.kubeflow.org
makes: unknown
