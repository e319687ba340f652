# These kinds can hold a pod template, but only as a pattern or a record. They make no pods themselves.
apiVersion: podsim/v1
kind: CustomKind
describes:
- AnalysisTemplate.argoproj.io
- ClusterAnalysisTemplate.argoproj.io
- Application.argoproj.io
- ApplicationSet.argoproj.io
- ClusterPolicy.kyverno.io
- Policy.kyverno.io
- Workload.kueue.x-k8s.io
- ClusterServingRuntime.serving.kserve.io
- ServingRuntime.serving.kserve.io
- ClusterTrainingRuntime.trainer.kubeflow.org
- TrainingRuntime.trainer.kubeflow.org
makes: []
