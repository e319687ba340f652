"""Seeded random clusters under Karpenter, and the small catalog and the NodePools that its tests share."""

import json
import random

from support.objects import cron_job, deployment, listing

ZONE, HOST, CAPACITY_TYPE = "topology.kubernetes.io/zone", "kubernetes.io/hostname", "karpenter.sh/capacity-type"
TYPE = "node.kubernetes.io/instance-type"
# A larger type costs less for each core, so that merging nodes saves money.
PRICES = {"small": 0.12, "medium": 0.2, "large": 0.36}
CORES = {"small": 2, "medium": 4, "large": 8}
CATALOG = "name,cpu,memory,price_per_hour,spot_price_per_hour\n" + "".join(
    f"{name},{CORES[name]},32Gi,{price},{price / 2}\n" for name, price in PRICES.items())


def one_of(key, *values):
    return {"key": key, "operator": "In", "values": values}


def node_pool(name="main", *requirements, capacity=("on-demand",), template=None, limits=None, weight=1, **disruption):
    spec = {"requirements": [one_of(CAPACITY_TYPE, *capacity), *requirements], **(template or {})}
    return {"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": name},
            "spec": {"template": {"spec": spec}, "disruption": disruption, "limits": limits or {}, "weight": weight}}


def disruption_budget(app, **spec):
    return {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": app},
            "spec": {"selector": {"matchLabels": {"app": app}}, **spec}}


def autoscaler(app, most):
    target = {"type": "Utilization", "averageUtilization": 100}
    return {"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": app},
            "spec": {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": app},
                     "minReplicas": 1, "maxReplicas": most,
                     "metrics": [{"type": "Resource", "resource": {"name": "cpu", "target": target}}]}}


def spread(app, key=ZONE, when="DoNotSchedule"):
    return {"topologySpreadConstraints": [{"maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": when,
                                           "labelSelector": {"matchLabels": {"app": app}}}]}


def random_pool(chance, name, version, is_steady):
    budgets = [[{"nodes": "10%"}], [{"nodes": "100%"}], [{"nodes": "1"}, {"nodes": "0", "reasons": ["Empty"]}],
               [{"nodes": "50%"}, {"nodes": "0", "schedule": "0 * * * *", "duration": "20m"}]]
    terms = [{}, {"expireAfter": "50m"}, {"expireAfter": "30m", "terminationGracePeriod": "5m"}]
    policies = ["WhenEmpty", *["WhenEmptyOrUnderutilized"] * 3, *["Balanced"] * 2 * (version == "1.14")]
    return node_pool(name, one_of(TYPE, *chance.sample(sorted(PRICES), chance.randint(1, 3))),
                     capacity=chance.choice((("on-demand",), ("spot", "on-demand"))),
                     template=chance.choice(terms[:1] if is_steady else terms), weight=chance.randint(1, 3),
                     limits=chance.choice(({}, {}, {"cpu": "24"})) if name != "main" else {},
                     consolidationPolicy=chance.choice(policies), consolidateAfter=chance.choice(("0s", "1m", "10m")),
                     budgets=chance.choice(budgets))


def random_placement(chance, app):
    apart = {"requiredDuringSchedulingIgnoredDuringExecution": [
        {"topologyKey": HOST, "labelSelector": {"matchLabels": {"app": app}}}]}
    return chance.choice(({}, {}, spread(app), spread(app, HOST, "ScheduleAnyway"), {"nodeSelector": {ZONE: "b"}},
                          {"affinity": {"podAntiAffinity": apart}}))


def random_files(seed, is_steady=False):
    """Returns the text of s.json and of the files that it names. Every pod fits every type, and the pool `main` has no
    limits. In a steady scenario nothing happens after the first half hour."""
    chance = random.Random(seed)
    version = chance.choice(("1.13", "1.14"))
    objects = [random_pool(chance, name, version, is_steady) for name in ("main", "other")[:chance.randint(1, 2)]]
    files, controllers, events = {"types.csv": CATALOG}, {}, []
    for app in (f"app{n}" for n in range(chance.randint(2, 5))):
        objects.append(deployment(app, chance.randint(1, 8), chance.choice((0.25, 0.5, 1, 1.5)),
                                  **random_placement(chance, app)))
        if chance.random() < 0.4:
            objects.append(disruption_budget(app, maxUnavailable=chance.choice((0, 1, "50%"))))
        if chance.random() < 0.6:
            objects.append(autoscaler(app, 12))
            controllers[app] = {"demand": f"{app}.csv"}
            times = (0, 10) if is_steady else range(0, 180, 20)
            files[f"{app}.csv"] = "time,cpu\n" + "".join(f"{time}m,{chance.randint(1, 9)}\n" for time in times)
    if chance.random() < 0.5:
        objects.append({**deployment("agent", 1, "100m", tolerations=[{"operator": "Exists"}]), "kind": "DaemonSet"})
    karpenter = {"version": version, "bootTime": chance.choice(("20s", "2m")),
                 "preferencePolicy": chance.choice(("Respect", "Ignore")),
                 "spotToSpotConsolidation": chance.random() < 0.5}
    if not is_steady:
        objects += [cron_job("report", "*/25 * * * *", 1, "8m", parallelism=4)] * chance.randint(0, 1)
        events += [{"at": "70m", "fail": {"zone": "a"}}] * (chance.random() < 0.3)
        karpenter["spot"] = {"interruptionsPerHour": chance.choice((0, 1))}
    files["objects.json"] = listing(*objects)
    files["s.json"] = json.dumps({
        "cluster": {"files": ["objects.json"], "catalog": "types.csv", "zones": ["a", "b", "c"]}, "until": "3h",
        "pods": {"startup": chance.choice((0, 20))}, "karpenter": karpenter, "controllers": controllers,
        "events": events})
    return files
