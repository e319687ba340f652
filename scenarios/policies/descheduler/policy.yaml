apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy
profiles:
  - name: rebalance
    pluginConfig:
      - name: LowNodeUtilization
        args:
          thresholds: {cpu: 40}
          targetThresholds: {cpu: 46}
    plugins:
      balance: {enabled: [LowNodeUtilization]}
