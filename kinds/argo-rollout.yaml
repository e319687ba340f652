# An Argo Rollout runs as a Deployment. The steps of a canary are not simulated.
apiVersion: podsim/v1
kind: CustomKind
describes: [Rollout.argoproj.io]
pods:
  $if:
  - $spec.selector
  - $merge: [$spec.selector, {matchExpressions: [{key: rollouts-pod-template-hash, operator: Exists}]}]
  # Without a selector of its own, a Rollout's pods are known only by the revision in its status.
  - matchLabels: {rollouts-pod-template-hash: $status.currentPodHash}
makes:
- kind: Deployment
  templateFrom: $spec.workloadRef
  replacesSource: {$in: [$spec.workloadRef.scaleDown, onsuccess, progressively]}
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
