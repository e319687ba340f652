"""Seeded random clusters, scheduler configurations and probe pods, one family of features at a time."""

from __future__ import annotations

import random
from typing import Any, Sequence

Obj = dict[str, Any]

HOST, ZONE, REGION = "kubernetes.io/hostname", "topology.kubernetes.io/zone", "topology.kubernetes.io/region"
GPU, CSI = "nvidia.com/gpu", "disk.example.com"
APPS = ["web", "db", "cache", "batch"]
NAMESPACES = {"default": {}, "shop": {"team": "red"}, "lab": {"team": "blue"}}
PRIORITIES = {"scavenger": -10, "low": 100, "medium": 1000, "high": 10000, "urgent": 100000}
IMAGES = {"example.com/web:1.2": 180e6, "example.com/db:latest": 640e6, "example.com/train:9": 4.2e9, "pause:3": 7e5}
SCORERS = [
    "TaintToleration", "NodeAffinity", "NodeResourcesFit", "PodTopologySpread", "InterPodAffinity",
    "NodeResourcesBalancedAllocation", "ImageLocality",
]

EVERYTHING = "quantities strategies selectors taints ports images spread affinity plugins"
FAMILIES = {
    "resources": "quantities",
    "strategies": "quantities strategies",
    "node-rules": "selectors taints ports images",
    "spread": "spread selectors taints",
    "pod-affinity": "affinity",
    "volumes": "volumes",
    "preemption": "priority ports spread affinity taints",
    "config": "plugins strategies selectors taints images spread affinity",
    "sampling": "large taints selectors",
    "mixed": EVERYTHING + " priority volumes",
}


def resource(api: str, kind: str, name: str, namespace: str | None = None, **body: Any) -> Obj:
    metadata = {"name": name, **({"namespace": namespace} if namespace else {}), **body.pop("metadata", {})}
    return {"apiVersion": api, "kind": kind, "metadata": metadata, **body}


class World:
    """`config`, `objects` (the cluster) and `probes` (pending pods, each judged on its own)."""

    def __init__(self, family: str, seed: int, features: str | None = None) -> None:
        self.rng = random.Random(f"{family}/{seed}")
        self.features = set((features or FAMILIES[family]).split())
        self.density = 0.45 if len(self.features) > 4 else 1.0
        self.objects = [
            resource("v1", "Namespace", n, metadata={"labels": labels}) for n, labels in NAMESPACES.items() if labels
        ]
        self.profiles = ["default-scheduler"]
        self.owners: dict[tuple[str, str], Obj] = {}
        self.claims: list[str] = []
        large = "large" in self.features
        count = self.rng.randint(110, 420) if large else self.rng.randint(3, 14)
        self.node_names = [f"node-{i:03}" for i in range(count)]
        self.config = self.make_config()
        self.add_classes()
        nodes = [self.make_node(name) for name in self.node_names]
        self.objects += nodes
        self.add_owners()
        self.add_budgets()
        self.add_storage()
        self.add_running_pods(nodes)
        self.probes = [self.make_probe(i) for i in range(1 if large else 12)]
        if "volumes" in self.features:
            # Binding changes the claim and the volume, so only the last probe may do it.
            self.mount(self.probes[-1], self.some(["late-static", "late-dynamic"], 1, 2), "default")

    # Dice

    def chance(self, p: float) -> bool:
        return self.rng.random() < p

    def wants(self, feature: str, p: float) -> bool:
        return feature in self.features and self.chance(p * self.density)

    def pick(self, *options: Any) -> Any:
        return self.rng.choice(options)

    def some(self, options: Sequence[Any], low: int, high: int) -> list[Any]:
        return self.rng.sample(list(options), min(len(options), self.rng.randint(low, high)))

    # Configuration

    def make_config(self) -> Obj:
        if self.wants("plugins", 0.6):
            self.profiles.append("second-scheduler")
        config = {
            "apiVersion": "kubescheduler.config.k8s.io/v1",
            "kind": "KubeSchedulerConfiguration",
            "parallelism": 1,  # with more, which nodes get sampled is a race
            "profiles": [self.make_profile(name) for name in self.profiles],
        }
        if "large" in self.features and self.chance(0.6):
            self.pick(config, config["profiles"][0])["percentageOfNodesToScore"] = self.pick(5, 30, 45, 70, 100)
        return config

    def make_profile(self, name: str) -> Obj:
        args: dict[str, Obj] = {}
        if self.wants("strategies", 1.2):
            args["NodeResourcesFit"] = {"scoringStrategy": self.scoring_strategy()}
            if self.chance(0.15):
                args["NodeResourcesFit"].update(
                    self.pick({"ignoredResources": [GPU]}, {"ignoredResourceGroups": ["nvidia.com"]})
                )
        if self.wants("strategies", 0.5):
            names = self.some(["cpu", "memory", GPU, "ephemeral-storage"], 2, 4)
            args["NodeResourcesBalancedAllocation"] = {"resources": [{"name": n, "weight": 1} for n in names]}
        if self.wants("affinity", 0.4):
            args["InterPodAffinity"] = {
                "hardPodAffinityWeight": self.pick(0, 1, 40, 100),
                "ignorePreferredTermsOfExistingPods": self.chance(0.3),
            }
        if self.wants("spread", 0.25):
            rules = [
                {
                    "maxSkew": self.pick(1, 2),
                    "topologyKey": k,
                    "whenUnsatisfiable": self.pick("DoNotSchedule", "ScheduleAnyway"),
                }
                for k in self.some([ZONE, HOST], 0, 2)
            ]
            args["PodTopologySpread"] = {"defaultingType": "List", "defaultConstraints": rules}
        if self.wants("selectors", 0.15):
            args["NodeAffinity"] = {"addedAffinity": self.node_affinity()}
        profile: Obj = {"schedulerName": name}
        if args:
            profile["pluginConfig"] = [{"name": plugin, "args": a} for plugin, a in args.items()]
        if "plugins" in self.features:
            profile["plugins"] = self.plugin_sets()
        return profile

    def scoring_strategy(self) -> Obj:
        strategy: Obj = {"type": self.pick("LeastAllocated", "MostAllocated", "RequestedToCapacityRatio")}
        if self.chance(0.8):
            names = self.some(["cpu", "memory", GPU, "ephemeral-storage"], 1, 4)
            strategy["resources"] = [{"name": n, "weight": self.pick(1, 1, 2, 3, 7, 100)} for n in names]
        if strategy["type"] == "RequestedToCapacityRatio":
            points = sorted(self.some(range(0, 101, 5), 2, 4))
            strategy["requestedToCapacityRatio"] = {
                "shape": [{"utilization": u, "score": self.rng.randint(0, 10)} for u in points]
            }
        return strategy

    def plugin_sets(self) -> Obj:
        sets: Obj = {}
        for point in self.some(["multiPoint", "score"], 1, 2):
            enabled = [
                {"name": n, **({"weight": self.pick(1, 2, 5, 20)} if self.chance(0.8) else {})}
                for n in self.some(SCORERS, 1, 4)
            ]
            spare = [
                n
                for n in SCORERS
                if all(e["name"] != n for e in enabled) and (point == "score" or n != "NodeResourcesFit")
            ]
            off = ["*"] if point == "score" and self.chance(0.3) else self.some(spare, 0, 1)
            sets[point] = {"enabled": enabled, "disabled": [{"name": n} for n in off]}
        if self.chance(0.2):
            sets["filter"] = {"disabled": [{"name": self.pick("TaintToleration", "NodeAffinity", "PodTopologySpread")}]}
        return sets

    # The cluster

    def add_classes(self) -> None:
        if "priority" in self.features:
            api = "scheduling.k8s.io/v1"
            default = self.pick(None, None, "low")
            self.objects += [
                resource(api, "PriorityClass", n, value=v, globalDefault=n == default) for n, v in PRIORITIES.items()
            ]
            self.objects.append(resource(api, "PriorityClass", "polite", value=50000, preemptionPolicy="Never"))
        if "quantities" in self.features:
            fixed = {"podFixed": {"cpu": "250m", "memory": "120Mi"}}
            self.objects.append(
                resource("node.k8s.io/v1", "RuntimeClass", "sandbox", handler="sandbox", overhead=fixed)
            )

    def make_node(self, name: str) -> Obj:
        cores = self.pick(2, 4, 4, 8, 8, 16) if "priority" in self.features else self.pick(2, 4, 8, 8, 16, 32, 96)
        room = {
            "cpu": self.pick(str(cores), f"{cores * 1000 - self.pick(70, 90, 110)}m"),
            "memory": f"{cores * self.pick(2, 4, 8) * 1048576 - self.rng.randrange(900000)}Ki",
            "pods": "5" if self.wants("quantities", 0.1) else "110",
        }
        if "quantities" in self.features or "strategies" in self.features:
            if self.chance(0.85):
                room["ephemeral-storage"] = self.pick("18242267924", "100Gi", "47G")
            if self.chance(0.45):
                room[GPU] = self.pick("1", "4", "8")
            if self.chance(0.3):
                room["hugepages-2Mi"] = self.pick("0", "512Mi")
        labels = {HOST: name, "generation": str(self.rng.randint(1, 6))}
        for key, values, p in [
            (ZONE, ["a", "b", "c"], 0.92),
            ("rack", ["r1", "r2", "r3", "r4"], 0.8),
            ("disk", ["ssd", "hdd"], 0.7),
        ]:
            if self.chance(p):
                labels[key] = self.pick(*values)
        if ZONE in labels:
            labels[REGION] = "north"
        spec: Obj = {}
        if self.wants("taints", 0.45):
            effects = ["NoSchedule", "PreferNoSchedule", "PreferNoSchedule", "NoExecute"]
            spec["taints"] = [{"key": k, "value": self.pick("", "x", "y"), "effect": self.pick(*effects)}
                              for k in self.some(["dedicated", "spot", "old"], 1, 2)]
        if self.wants("taints", 0.08):
            spec["unschedulable"] = True
        status: Obj = {"capacity": room, "allocatable": room}
        if "images" in self.features:
            status["images"] = [{"names": [i], "sizeBytes": int(IMAGES[i])} for i in self.some(list(IMAGES), 0, 3)]
        return resource("v1", "Node", name, metadata={"labels": labels}, spec=spec, status=status)

    def add_owners(self) -> None:
        """Services and controllers, from which the default spreading rules take their selector."""
        for app in APPS:
            namespace, selector = self.pick(*NAMESPACES), {"app": app}
            if self.wants("spread", 0.4):
                self.objects.append(
                    resource("v1", "Service", app, namespace, spec={"selector": selector, "clusterIP": "None"})
                )
            if self.wants("spread", 1.0):
                kind = self.pick("ReplicaSet", "StatefulSet")
                template = {
                    "metadata": {"labels": selector},
                    "spec": {"containers": [{"name": "main", "image": "pause:3"}]},
                }
                spec = {"replicas": 0, "selector": {"matchLabels": selector}, "template": template}
                self.objects.append(resource("apps/v1", kind, app, namespace, spec=spec))
                self.owners[namespace, app] = {
                    "apiVersion": "apps/v1",
                    "kind": kind,
                    "name": app,
                    "uid": app,
                    "controller": True,
                }

    def add_budgets(self) -> None:
        for app in APPS:
            if "priority" in self.features and self.chance(0.4):
                allowed = self.pick(0, 0, 1, 2)
                status = {
                    "disruptionsAllowed": allowed,
                    "currentHealthy": 0,
                    "desiredHealthy": 0,
                    "expectedPods": 0,
                    "observedGeneration": 1,
                }
                spec = {"maxUnavailable": allowed, "selector": {"matchLabels": {"app": app}}}
                self.objects.append(
                    resource("policy/v1", "PodDisruptionBudget", app, "default", spec=spec, status=status)
                )

    def add_storage(self) -> None:
        if "volumes" not in self.features:
            return
        api, wait = "storage.k8s.io/v1", "WaitForFirstConsumer"
        zones = [{"matchLabelExpressions": [{"key": ZONE, "values": self.some("abc", 1, 2)}]}]
        self.objects += [
            resource(api, "StorageClass", "eager", provisioner=CSI),
            resource(api, "StorageClass", "local", provisioner="kubernetes.io/no-provisioner", volumeBindingMode=wait),
            resource(api, "StorageClass", "zonal", provisioner=CSI, volumeBindingMode=wait, allowedTopologies=zones),
            self.claim("unbound", "eager"), self.claim("late-static", "local"), self.claim("late-dynamic", "zonal"),
        ]
        for name in self.node_names:
            if self.chance(0.8):
                driver = {"name": CSI, "nodeID": name, "allocatable": {"count": self.pick(1, 2, 3, 25)}}
                self.objects.append(resource(api, "CSINode", name, spec={"drivers": [driver]}))
            if self.chance(0.5):
                self.objects.append(self.volume(f"local-{name}", "local", self.pick("5Gi", "20Gi"), (HOST, [name])))
        for i in range(14):
            name, mode = f"data-{i}", self.pick("ReadWriteOnce", "ReadWriteOnce", "ReadWriteMany", "ReadWriteOncePod")
            volume = self.volume(name, "eager", "10Gi", (ZONE, self.some("abc", 1, 2)) if self.chance(0.4) else None)
            if self.chance(0.25):
                volume["metadata"]["labels"] = {ZONE: "__".join(self.some("abc", 1, 2))}
            volume["spec"].update(accessModes=[mode], claimRef={"namespace": "default", "name": name})
            claim = self.claim(name, "eager")
            claim["spec"].update(accessModes=[mode], volumeName=name)
            claim["metadata"]["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
            volume["status"] = claim["status"] = {"phase": "Bound"}
            self.objects += [volume, claim]
            self.claims.append(name)

    def claim(self, name: str, storage_class: str) -> Obj:
        spec = {
            "accessModes": ["ReadWriteOnce"],
            "storageClassName": storage_class,
            "resources": {"requests": {"storage": "10Gi"}},
        }
        return resource("v1", "PersistentVolumeClaim", name, "default", spec=spec)

    def volume(self, name: str, storage_class: str, size: str, place: tuple[str, list[str]] | None) -> Obj:
        spec: Obj = {"accessModes": ["ReadWriteOnce"], "storageClassName": storage_class, "capacity": {"storage": size},
                     "csi": {"driver": CSI, "volumeHandle": name}}
        if place:
            term = {"matchExpressions": [{"key": place[0], "operator": "In", "values": place[1]}]}
            spec["nodeAffinity"] = {"required": {"nodeSelectorTerms": [term]}}
        return resource("v1", "PersistentVolume", name, spec=spec, status={"phase": "Available"})

    def add_running_pods(self, nodes: list[Obj]) -> None:
        starts = iter(self.rng.sample(range(86400), 5000))  # distinct: start time settles preemption ties
        for node in nodes:
            cpu = node["status"]["allocatable"]["cpu"]
            cores = int(cpu[:-1]) // 1000 + 1 if cpu.endswith("m") else int(cpu)
            crowded = "priority" in self.features
            count = self.rng.randint(0, 1) if "large" in self.features else self.rng.randint(3 if crowded else 0, 6)
            for i in range(count):
                milli = int(cores * 1000 * self.rng.uniform(0.7 if crowded else 0.1, 1.05) / count)
                pod = self.make_pod(f"{node['metadata']['name']}-pod-{i}", milli, running=True)
                pod["spec"]["nodeName"] = node["metadata"]["name"]
                t = next(starts)
                phase = self.pick("Succeeded", "Failed") if self.wants("quantities", 0.08) else "Running"
                pod["status"] = {
                    "phase": phase,
                    "startTime": f"2025-01-01T{t // 3600:02}:{t // 60 % 60:02}:{t % 60:02}Z",
                }
                self.objects.append(pod)

    # Pods

    def make_probe(self, index: int) -> Obj:
        sizes = (
            (500, 1000, 1500, 2000, 3000, 6000)
            if "priority" in self.features
            else (50, 100, 250, 500, 1000, 1500, 4000, 12000)
        )
        pod = self.make_pod(f"probe-{index}", self.pick(*sizes), running=False)
        if len(self.profiles) > 1:
            pod["spec"]["schedulerName"] = self.pick(*self.profiles)
        return pod

    def make_pod(self, name: str, milli: int, running: bool) -> Obj:
        namespace, app = self.pick("default", "default", "default", "shop", "lab"), self.pick(*APPS)
        metadata: Obj = {"labels": {"app": app, "version": self.pick("v1", "v2")}}
        if (namespace, app) in self.owners:
            metadata["ownerReferences"] = [self.owners[namespace, app]]
        pod = resource("v1", "Pod", name, namespace, metadata=metadata, spec=self.containers(milli))
        spec, affinity = pod["spec"], {}
        if "priority" in self.features and self.chance(0.9):
            spec["priorityClassName"] = self.pick(
                *(list(PRIORITIES)[:4] if running else [*list(PRIORITIES)[2:], "high", "polite"])
            )
        if self.wants("ports", 0.35):
            self.open_port(spec)
        if self.wants("affinity", 0.25 if running else 1.2):
            affinity.update(self.pod_affinity(running))
        if self.wants("volumes", 0.6 if running else 0.9):
            extra = [self.pick("unbound", "missing")] if not running and self.chance(0.1) else []
            self.mount(pod, self.some(self.claims[:9] if running else self.claims, 1, 2) + extra, "default")
        if not running:
            if self.wants("selectors", 0.2):
                spec["nodeSelector"] = self.pick(
                    {"disk": "ssd"}, {ZONE: self.pick(*"abc")}, {"disk": "hdd", REGION: "north"}
                )
            if self.wants("selectors", 0.55):
                affinity["nodeAffinity"] = self.node_affinity()
            if self.wants("taints", 0.6):
                spec["tolerations"] = [self.toleration() for _ in range(self.rng.randint(1, 3))]
            if self.wants("spread", 0.7):
                spec["topologySpreadConstraints"] = [self.spread(k, app) for k in self.some([ZONE, HOST, "rack"], 1, 2)]
        if affinity:
            spec["affinity"] = affinity
        return pod

    def mount(self, pod: Obj, claims: list[str], namespace: str) -> None:
        pod["metadata"]["namespace"] = namespace
        pod["metadata"].pop("ownerReferences", None)
        pod["spec"]["volumes"] = [{"name": c, "persistentVolumeClaim": {"claimName": c}} for c in claims]

    def containers(self, milli: int) -> Obj:
        count = self.pick(1, 1, 2, 3) if self.features & {"quantities", "images"} else 1
        spec: Obj = {"containers": [self.container(f"c{i}", max(1, milli // count)) for i in range(count)]}
        if self.wants("quantities", 0.3):
            spec["initContainers"] = [
                {
                    **self.container(f"init{i}", self.pick(50, milli, milli * 2)),
                    **({"restartPolicy": "Always"} if self.chance(0.5) else {}),
                }
                for i in range(self.rng.randint(1, 3))
            ]
        elif self.wants("quantities", 0.1):
            for container in spec["containers"]:
                del container["resources"]
            spec["resources"] = {"requests": {"cpu": f"{milli}m", "memory": f"{milli * 2}Mi"}}
        if self.wants("quantities", 0.12):
            spec["runtimeClassName"] = "sandbox"
        return spec

    def container(self, name: str, milli: int) -> Obj:
        mib = max(1, int(milli * self.pick(0.5, 1, 2, 2, 4)))
        asks: Obj = {"cpu": f"{milli}m", "memory": f"{mib}Mi"}
        limits: Obj = {}
        if self.wants("quantities", 0.5):
            asks["cpu"] = self.pick(str(milli / 1000), milli / 1000, f"{milli}.4m", f"{milli}e-3")
            asks["memory"] = self.pick(
                f"{mib}M", f"{mib}e6", f"{mib / 1024:.2f}Gi", mib * 1048576, f"{mib * 1000}k", f"{mib}000000123m"
            )
        if self.wants("quantities", 0.25):
            for key in self.some(["cpu", "memory"], 1, 2):
                del asks[key]
        if self.wants("quantities", 0.2) or self.wants("strategies", 0.2):
            asks["ephemeral-storage"] = self.pick("1Gi", "6G", "30Gi")
        if self.wants("quantities", 0.1) or self.wants("strategies", 0.15):
            limits[GPU] = self.pick(1, "1", "2")
        if "cpu" in asks and self.wants("quantities", 0.04):
            limits["hugepages-2Mi"] = "256Mi"
        if self.wants("quantities", 0.15):
            asks, limits = {}, {**asks, **limits}
        image = self.pick(*IMAGES, "example.com/db", "example.com/other:1") if "images" in self.features else "pause:3"
        return {
            "name": name,
            "image": image,
            "resources": {k: v for k, v in [("requests", asks), ("limits", limits)] if v},
        }

    def open_port(self, spec: Obj) -> None:
        port: Obj = {"containerPort": self.pick(80, 80, 443)}
        if self.chance(0.2):
            spec["hostNetwork"] = True
        else:
            port["hostPort"] = port["containerPort"]
            port.update(self.pick({}, {}, {"protocol": "UDP"}, {"hostIP": "127.0.0.1"}, {"hostIP": "127.0.0.2"}))
        spec["containers"][0]["ports"] = [port]

    def toleration(self) -> Obj:
        key = self.pick("dedicated", "spot", "old", "node.kubernetes.io/unschedulable")
        rule = self.pick(
            *[{"key": key, "operator": "Exists"}] * 3,
            *[{"key": key, "value": self.pick("", "x", "y")}] * 3,
            {"operator": "Exists"},
        )
        return {
            **rule,
            **self.pick({}, {}, {"effect": "NoSchedule"}, {"effect": "PreferNoSchedule"}, {"effect": "NoExecute"}),
        }

    def node_term(self) -> Obj:
        if self.chance(0.1):
            return {
                "matchFields": [
                    {
                        "key": "metadata.name",
                        "operator": self.pick("In", "NotIn"),
                        "values": [self.pick(*self.node_names)],
                    }
                ]
            }
        rules = [
            {"key": ZONE, "operator": self.pick("In", "NotIn"), "values": self.some("abc", 1, 2)},
            {"key": self.pick("disk", "rack"), "operator": self.pick("Exists", "Exists", "DoesNotExist")},
            {"key": "generation", "operator": self.pick("Gt", "Lt"), "values": [str(self.rng.randint(2, 5))]},
        ]
        return {"matchExpressions": self.some(rules, 1, 2)}

    def node_affinity(self) -> Obj:
        rules: Obj = {}
        if self.chance(0.5):
            rules["requiredDuringSchedulingIgnoredDuringExecution"] = {
                "nodeSelectorTerms": [self.node_term() for _ in range(self.rng.randint(1, 3))]
            }
        if not rules or self.chance(0.5):
            rules["preferredDuringSchedulingIgnoredDuringExecution"] = [
                {"weight": self.rng.randint(1, 100), "preference": self.node_term()}
                for _ in range(self.rng.randint(1, 3))
            ]
        return rules

    def selector(self, app: str) -> Obj:
        expression = {"key": "app", "operator": self.pick("In", "In", "NotIn"), "values": self.some(APPS, 1, 2)}
        return self.pick(*[{"matchLabels": {"app": app}}] * 6, *[{"matchExpressions": [expression]}] * 3, {})

    def spread(self, key: str, app: str) -> Obj:
        hard = self.chance(0.5)
        rule = {"maxSkew": self.pick(1, 1, 2, 3), "topologyKey": key, "labelSelector": self.selector(app),
                "whenUnsatisfiable": "DoNotSchedule" if hard else "ScheduleAnyway"}
        if hard and self.chance(0.2):
            rule["minDomains"] = self.pick(2, 4, 6)
        for policy in ("nodeAffinityPolicy", "nodeTaintsPolicy"):
            if self.chance(0.25):
                rule[policy] = self.pick("Honor", "Ignore")
        if self.chance(0.2):
            rule["matchLabelKeys"] = ["version"]
        return rule

    def pod_term(self, key: str) -> Obj:
        term = {"topologyKey": key, "labelSelector": self.selector(self.pick(*APPS))}
        scopes = [
            {"namespaces": self.some(list(NAMESPACES), 1, 2)},
            {"namespaceSelector": {}},
            {"namespaceSelector": {"matchLabels": {"team": "red"}}},
        ]
        term.update(self.pick({}, {}, {}, *scopes))
        if self.chance(0.15):
            term[self.pick("matchLabelKeys", "mismatchLabelKeys")] = ["version"]
        return term

    def pod_affinity(self, running: bool) -> Obj:
        rules: Obj = {}
        for side in self.some(["podAffinity", "podAntiAffinity"], 1, 2):
            rules[side] = {}
            if self.chance(0.4):
                keys = [HOST, HOST, HOST, "rack"] if side == "podAntiAffinity" and running else [HOST, ZONE, "rack"]
                rules[side]["requiredDuringSchedulingIgnoredDuringExecution"] = [
                    self.pod_term(self.pick(*keys)) for _ in range(self.pick(1, 1, 2))
                ]
            if not rules[side] or self.chance(0.4):
                rules[side]["preferredDuringSchedulingIgnoredDuringExecution"] = [
                    {
                        "weight": self.rng.randint(1, 100),
                        "podAffinityTerm": self.pod_term(self.pick(HOST, ZONE, "rack")),
                    }
                    for _ in range(self.pick(1, 2))
                ]
        return rules
