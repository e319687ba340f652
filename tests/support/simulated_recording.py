"""Audit logs in which podsim itself is the scheduler, so that the true configuration is known."""

import random
from datetime import datetime, timedelta, timezone

from support.recordings import lines

START = datetime(2026, 3, 1, tzinfo=timezone.utc)
ZONE, HOST = "topology.kubernetes.io/zone", "kubernetes.io/hostname"
PLUGINS = ("TaintToleration", "NodeAffinity", "NodeResourcesFit", "PodTopologySpread", "InterPodAffinity",
           "NodeResourcesBalancedAllocation")
PERIOD_S = 10


def stamp(second):
    return (START + timedelta(seconds=second)).strftime("%Y-%m-%dT%H:%M:%SZ")


def entry(second, verb, resource, name, body, subresource=None):
    return second, {"auditID": f"{verb}-{name}-{subresource}", "stage": "ResponseComplete", "verb": verb,
                    "objectRef": {"resource": resource, "namespace": "default", "name": name,
                                  "subresource": subresource},
                    "requestObject": body, "responseStatus": {"code": 201}, "stageTimestamp": stamp(second)}


def random_node(rng, index):
    cores, name = rng.choice([8, 16, 32]), f"n{rng.getrandbits(32):08x}"
    taints = [{"key": "shared", "effect": "PreferNoSchedule"}] * (rng.random() < 0.2)
    labels = {HOST: name, ZONE: "abc"[index % 3], "disk": rng.choice(["ssd", "hdd"]), "rack": f"r{index % 4}"}
    return {"kind": "Node", "metadata": {"name": name, "labels": labels, "creationTimestamp": stamp(0)},
            "spec": {"taints": taints},
            "status": {"allocatable": {"cpu": str(cores), "memory": f"{cores * rng.choice([2, 4, 8])}Gi",
                                       "pods": "110"}}}


def random_pod_spec(rng, app, apps):
    requests = {"cpu": f"{rng.randint(1, 20)}00m", "memory": f"{rng.randint(2, 48) * 128}Mi"}
    spec = {"containers": [{"name": "c", "resources": {"requests": requests}}], "affinity": {}}
    preferred = "preferredDuringSchedulingIgnoredDuringExecution"
    if rng.random() < 0.6:
        spec["topologySpreadConstraints"] = [
            {"maxSkew": rng.randint(1, 5), "topologyKey": key, "whenUnsatisfiable": "ScheduleAnyway",
             "labelSelector": {"matchLabels": {"app": app}}} for key in rng.sample([ZONE, HOST], rng.randint(1, 2))]
    if rng.random() < 0.4:
        spec["affinity"]["nodeAffinity"] = {preferred: [
            {"weight": rng.randint(1, 100),
             "preference": {"matchExpressions": [{"key": key, "operator": "In", "values": [value]}]}}
            for key, value in (("disk", "ssd"), ("rack", f"r{rng.randrange(4)}"))]}
    if rng.random() < 0.4:
        term = {"topologyKey": rng.choice([ZONE, HOST]), "labelSelector": {"matchLabels": {"app": rng.choice(apps)}}}
        spec["affinity"][rng.choice(["podAffinity", "podAntiAffinity"])] = {
            preferred: [{"weight": rng.randint(1, 100), "podAffinityTerm": term}]}
    return spec


class SimulatedRecording:
    """Pods of 30 workloads come and go. Their log has no bindings until it is given those of a run."""

    def __init__(self, seed, nodes=20, pods=600):
        rng = random.Random(seed)
        self.nodes = [random_node(rng, index) for index in range(nodes)]
        self.entries = []
        apps = [f"app{i}" for i in range(30)]
        specs = {app: random_pod_spec(rng, app, apps) for app in apps}
        for index in range(pods):
            app, name, second = rng.choice(apps), f"p{index}", PERIOD_S * (index + 1)
            metadata = {"name": name, "namespace": "default", "uid": name, "labels": {"app": app},
                        "creationTimestamp": stamp(second)}
            self.entries.append(entry(second, "create", "pods", name,
                                      {"kind": "Pod", "metadata": metadata, "spec": specs[app]}))
            end = second + PERIOD_S * rng.randint(1, 14 * nodes) + PERIOD_S // 2
            if end < PERIOD_S * pods:
                self.entries.append(entry(end, "delete", "pods", name,
                                          {"kind": "DeleteOptions", "gracePeriodSeconds": 0}))
        self.entries.append(entry(PERIOD_S * (pods + 1), "patch", "pods", f"p{pods - 1}",
                                  {"status": {"phase": "Running"}}, "status"))

    def log(self, bindings=(), nodes=None):
        """`bindings` has a pod's name, its node, and its wait in seconds."""
        joins = [entry(0, "create", "nodes", node["metadata"]["name"], node) for node in nodes or self.nodes]
        binds = [entry(PERIOD_S * (int(name[1:]) + 1) + round(wait_s) + 1, "create", "pods", name,
                       {"kind": "Binding", "target": {"name": node}}, "binding") for name, node, wait_s in bindings]
        return lines(event for _, event in sorted([*joins, *self.entries, *binds], key=lambda item: item[0]))
