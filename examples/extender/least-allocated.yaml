# A scheduler configuration in which least_allocated.py does all the scoring. Start the extender, and then run podsim:
#   examples/extender/least_allocated.py &
#   podsim run SCENARIO --config examples/extender/least-allocated.yaml --allow-extenders --set extenders.sendState=true
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
  - plugins:
      score: {disabled: [{name: "*"}]}
extenders:
  - urlPrefix: http://127.0.0.1:8888
    prioritizeVerb: prioritize
    weight: 1
    nodeCacheCapable: true
