# An Argo Rollout runs as a Deployment. The steps of a canary are not simulated.
apiVersion: podsim/v1
kind: CustomKind
describes: [Rollout.argoproj.io]
pods:
  matchLabels: $spec.selector.matchLabels
  matchExpressions: [{key: rollouts-pod-template-hash, operator: Exists}]
makes:
- kind: Deployment
  templateFrom: $spec.workloadRef
  spec:
    replicas: $spec.replicas
    selector: $spec.selector
    template: $spec.template
    minReadySeconds: $spec.minReadySeconds
    strategy:
      rollingUpdate:
        $if:
        - $spec.strategy.blueGreen
        - {maxSurge: 100%, maxUnavailable: 0}
        - {maxSurge: $spec.strategy.canary.maxSurge, maxUnavailable: $spec.strategy.canary.maxUnavailable}
