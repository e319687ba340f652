# A scheduler configuration that calls sticky_teams.py. Start the extender, and then run podsim:
#   examples/extender/sticky_teams.py &
#   podsim run SCENARIO --config examples/extender/sticky-teams.yaml --allow-extenders
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
extenders:
  - urlPrefix: http://127.0.0.1:8888
    filterVerb: filter
    prioritizeVerb: prioritize
    weight: 1
