"""Random Kubernetes objects of every kind that podsim reads, as manifests or as an API server would return them."""

import copy
import random
from datetime import datetime, timezone

ZONE, HOSTNAME, GPU = "topology.kubernetes.io/zone", "kubernetes.io/hostname", "nvidia.com/gpu"
REQUIRED, PREFERRED = (f"{word}DuringSchedulingIgnoredDuringExecution" for word in ("required", "preferred"))
NAMESPACES = ("default", "shop", "lab")
FEATURES = ("affinity", "spread", "taints", "gpus", "volumes", "priorities", "gangs", "ports", "containers",
            "evictions",
            "admission", "resources", "budgets", "autoscalers", "quotas", "services", "images")
START = 1772359200


def stamp(second):
    """The date at so many seconds after START."""
    return datetime.fromtimestamp(START + second, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def make(kind, name, namespace=None, metadata=(), **rest):
    return {"kind": kind,
            "metadata": {"name": name, **({"namespace": namespace} if namespace else {}), **dict(metadata)},
            **rest}


def owned_by(kind, name):
    return {"ownerReferences": [{"kind": kind, "name": name, "uid": f"uid-{name}", "controller": True}]}


def one_of(key, *values):
    return {"matchExpressions": [{"key": key, "operator": "In", "values": list(values)}]}


class Dice(random.Random):
    def chance(self, probability=0.5):
        return self.random() < probability

    def pick(self, *choices):
        return self.choice(choices)

    def some(self, probability=0.5, **entries):
        """Each of the entries by chance."""
        return {key: value for key, value in entries.items() if self.chance(probability)}


class RandomCluster:
    """Each cluster has its own choice of FEATURES, and uses those in some of its objects."""

    def __init__(self, dice, is_dumped):
        self.dice, self.is_dumped = dice, is_dumped
        self.features = {feature for feature in FEATURES if dice.chance(0.4)}
        self.nodes = [self.node(f"node-{number}") for number in dice.sample(range(12), dice.randint(2, 6))]
        self.node_names = [node["metadata"]["name"] for node in self.nodes]
        self.workloads, self.pods, self.templates = [], [], []

    def uses(self, feature, probability=0.4):
        return feature in self.features and self.dice.chance(probability)

    def node(self, name):
        dice = self.dice
        sizes = {"cpu": dice.pick("4", "8", "7910m"), "memory": dice.pick("16Gi", "32000000Ki"), "pods": "20"}
        labels = {HOSTNAME: dice.pick(name, name, f"host-{name}"), ZONE: dice.pick("east", "west"),
                  "tier": dice.pick("gold", "lead"), "kubernetes.io/os": "linux"}
        notes = {"podsim/price-per-hour": "0.25"} if dice.chance(0.3) else {}
        node = make("Node", name, metadata={"labels": labels, "annotations": notes}, spec={},
                    status={"allocatable": sizes, **dice.some(capacity={"cpu": "9", "memory": "33Gi"})})
        if self.uses("gpus", 0.7):
            sizes[GPU], labels["nvidia.com/gpu.product"] = dice.pick("2", "4"), dice.pick("T4", "A100")
        if self.uses("resources", 0.6):
            sizes.update(dice.sample([("acme.io/fpga", "2"), ("acme.io/link", "1"), ("hugepages-2Mi", "1Gi")], 2))
        if self.uses("taints"):
            effect = dice.pick("NoSchedule", "PreferNoSchedule", "NoExecute")
            node["spec"]["taints"] = [{"key": "dedicated", "value": "team", "effect": effect}]
        if self.uses("images"):
            node["status"]["images"] = [{"names": [f"registry.test/{dice.pick('web', 'cache')}:2"],
                                         "sizeBytes": 9 << 26}]
        if self.uses("images"):
            notes["scheduler.alpha.kubernetes.io/preferAvoidPods"] = (
                '{"preferAvoidPods": [{"podSignature": {"podController": '
                '{"kind": "ReplicaSet", "uid": "uid-web-5d8f7"}}}]}')
        if self.uses("evictions", 0.2):
            notes["cluster-autoscaler.kubernetes.io/scale-down-disabled"] = "true"
        node["spec"].update(dice.some(0.05, unschedulable=True))
        node["status"].update(dice.some(0.05, conditions=[{"type": "Ready", "status": "Unknown"}]))
        return node

    def container(self, name):
        dice = self.dice
        amounts = dice.some(0.9, cpu=dice.pick("250m", "1", "1500m", "3"), memory=dice.pick("300Mi", "2Gi", "5G"))
        if self.uses("gpus", 0.3):
            amounts[GPU] = "1"
        if self.uses("resources"):
            amounts.update(dice.sample([("acme.io/link", "1"), ("acme.io/fpga", "1"), ("hugepages-2Mi", "64Mi")], 2))
        resources = dice.pick({"requests": amounts}, {"requests": amounts}, {"requests": amounts, "limits": amounts})
        container = {"name": name, "image": f"registry.test/{name}:2", "resources": resources,
                     "env": [{"name": "KEY", "value": "x"}]}
        if self.uses("ports", 0.6):
            container["ports"] = [{"name": "http", "containerPort": 80, **dice.some(hostPort=80, hostIP="10.1.2.3")}]
        return container

    def placement_rules(self, app):
        dice, rules = self.dice, {}
        keys = dice.some(matchLabelKeys=[dice.pick("pod-template-hash", "app")])
        selector = dice.pick({"matchLabels": {"app": app}}, one_of("app", "web", "cache", app))
        if self.uses("affinity"):
            term = {"labelSelector": selector, "topologyKey": dice.pick(ZONE, HOSTNAME), **keys,
                    **dice.some(0.4, namespaceSelector=dice.pick({}, {"matchLabels": {"team": "blue"}}))}
            terms = dice.pick({REQUIRED: [term]}, {PREFERRED: [{"weight": 80, "podAffinityTerm": term}]})
            rules["affinity"] = {dice.pick("podAffinity", "podAntiAffinity"): terms}
        if self.uses("affinity"):
            rules.setdefault("affinity", {})["nodeAffinity"] = dice.pick(
                {REQUIRED: {"nodeSelectorTerms": [one_of("tier", "gold")]}},
                {PREFERRED: [{"weight": 50, "preference": one_of(ZONE, "west")}]})
        if self.uses("affinity", 0.15):
            rules["nodeSelector"] = {ZONE: "east"}
        if self.uses("spread", 0.6):
            rules["topologySpreadConstraints"] = [{
                "maxSkew": 1, "topologyKey": dice.pick(ZONE, HOSTNAME), "labelSelector": selector, **keys,
                "whenUnsatisfiable": dice.pick("DoNotSchedule", "ScheduleAnyway"),
                **dice.some(0.3, nodeTaintsPolicy="Honor", nodeAffinityPolicy="Ignore", minDomains=3)}]
        if self.uses("taints", 0.6):
            rules["tolerations"] = [{"key": "dedicated", "operator": "Exists", **dice.some(tolerationSeconds=90)}]
        return rules

    def volume(self):
        claim = {"metadata": {"annotations": {"note": "x"}},
                 "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}
        return {"name": "data", **self.dice.pick(
            {"persistentVolumeClaim": {"claimName": self.dice.pick("bound", "waiting", "absent"), "readOnly": True}},
            {"ephemeral": {"volumeClaimTemplate": claim}}, {"gcePersistentDisk": {"pdName": "disk", "fsType": "ext4"}},
            {"rbd": {"image": "block", "monitors": ["10.0.0.1:6789"], "keyring": "/etc/ceph"}})}

    def template(self, app):
        dice, notes, labels = self.dice, {}, {"app": app}
        spec = {"containers": [self.container(app)], **self.placement_rules(app),
                **dice.some(0.3, terminationGracePeriodSeconds=dice.pick(0, 5, 120))}
        if self.uses("containers"):
            spec["initContainers"] = [{**self.container("setup"), **dice.some(restartPolicy="Always")}]
        if self.uses("containers", 0.2):
            spec["containers"].append({"name": "idle"})
        if self.uses("containers", 0.2):
            spec["resources"] = {dice.pick("requests", "limits"): {"cpu": "3500m"}}
        if self.uses("priorities", 0.6):
            spec["priorityClassName"] = dice.pick("high", "polite", "system-cluster-critical")
        if self.uses("volumes"):
            spec["volumes"] = [self.volume()]
        if self.uses("evictions"):
            spec.setdefault("volumes", []).append({"name": "scratch", **dice.pick(
                {"emptyDir": {}}, {"emptyDir": {"medium": "Memory"}}, {"hostPath": {"path": "/var"}})})
        if self.uses("evictions"):
            notes.update([dice.pick(("cluster-autoscaler.kubernetes.io/safe-to-evict", dice.pick("true", "false")),
                                    ("cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes", "scratch"),
                                    ("descheduler.alpha.kubernetes.io/evict", ""),
                                    ("controller.kubernetes.io/pod-deletion-cost", "-5"))])
        if self.uses("gpus", 0.2):
            notes.update({"alibabacloud.com/gpu-milli": "400", "alibabacloud.com/gpu-card-model": "T4"})
        if self.uses("admission", 0.3):
            spec["runtimeClassName"] = "sandbox"
        if self.uses("gangs", 0.3):
            group = dice.pick("crew", "crew", "nobody")
            labels["scheduling.x-k8s.io/pod-group"] = notes["scheduling.k8s.io/group-name"] = group
        if self.uses("gangs", 0.3):
            notes["scheduling.volcano.sh/queue-name"] = "night"
        spec.update(dice.some(0.02, schedulingGates=[{"name": "later"}], schedulerName="other"))
        return {"metadata": {"labels": labels, "annotations": notes}, "spec": spec}

    def pod(self, name, namespace, template, owner=None, node=None):
        """A pod from the template, with what an API server adds if the cluster is dumped."""
        dice, pod = self.dice, make("Pod", name, namespace, copy.deepcopy(template["metadata"]), status={},
                                    spec=copy.deepcopy(template["spec"]))
        meta, spec = pod["metadata"], pod["spec"]
        meta.update(owned_by(*owner) if owner else {}, creationTimestamp=stamp(-dice.randint(100, 9000)))
        if node:
            spec["nodeName"], pod["status"]["startTime"] = node, stamp(-dice.randint(1, 99))
        if not self.is_dumped:
            return pod
        meta["uid"] = f"uid-{namespace}-{name}"
        spec["priority"] = {"high": 1000, "polite": 500, None: 0}.get(spec.get("priorityClassName"), 2000000000)
        if node and self.uses("containers", 0.3):
            held = {"requests": {"cpu": "3200m"}}
            pod["status"]["containerStatuses"] = [{"name": spec["containers"][0]["name"], "resources": held}]
        return pod

    def add_pods(self, names, namespace, template, owner=None):
        dice = self.dice
        for name in names:
            node = dice.pick(*self.node_names) if dice.chance(0.8) else None
            pod = self.pod(name, namespace, template, owner, node)
            if node and dice.chance(0.15):
                pod["metadata"].update(deletionTimestamp=stamp(0), deletionGracePeriodSeconds=dice.pick(20, 200))
                pod["status"].update(dice.some(conditions=[
                    {"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler"}]))
            elif not node:
                pod["status"].update(dice.some(nominatedNodeName=dice.pick(*self.node_names)))
            self.pods.append(pod)

    def add_workload(self, kind, name, namespace, template, metadata=(), status=None, **spec):
        """A dump may lack a workload whose pods it has."""
        if kind not in ("Job", "CronJob"):
            labels = {"app": template["metadata"]["labels"]["app"]}
            spec["selector"] = labels if kind == "ReplicationController" else {"matchLabels": labels}
        spec.update({"jobTemplate": {"spec": {"template": template}}} if kind == "CronJob" else {"template": template})
        if self.dice.chance(0.8):
            self.workloads.append(make(kind, name, namespace, metadata, spec=spec, status=status))
            self.templates.append((f"{kind}/{name}", namespace))

    def add_deployment(self, name, namespace):
        dice, template, replicas = self.dice, self.template(name), self.dice.pick(0, 0, 2, 5)
        rolling = {"rollingUpdate": {"maxSurge": dice.pick(1, "50%"), "maxUnavailable": dice.pick(0, 1)}}
        self.add_workload("Deployment", name, namespace, template, replicas=replicas,
                          **dice.some(0.3, strategy=dice.pick({"type": "Recreate"}, rolling), minReadySeconds=20))
        for number, hashed in enumerate(("5d8f7", "6c4b9")[:dice.pick(0, 1, 1, 2)]):
            old = copy.deepcopy(template if dice.chance(0.7) else self.template(name))
            old["metadata"]["labels"]["pod-template-hash"] = hashed
            metadata = {**owned_by("Deployment", name), **dice.some(0.1, deletionTimestamp=stamp(0)),
                        "annotations": {"deployment.kubernetes.io/revision": str(number + 1)}}
            self.add_workload("ReplicaSet", f"{name}-{hashed}", namespace, old, metadata, replicas=2)
            self.templates = [one for one in self.templates if one[0] != f"ReplicaSet/{name}-{hashed}"]
            self.add_pods([f"{name}-{hashed}-{end}" for end in "pqr"], namespace, old,
                          ("ReplicaSet", f"{name}-{hashed}"))

    def add_stateful_set(self, name, namespace):
        dice, template = self.dice, self.template(name)
        claims = [{"metadata": {"name": "state"}, "spec": {"resources": {"requests": {"storage": "2Gi"}}}}]
        self.add_workload("StatefulSet", name, namespace, template, replicas=dice.pick(0, 3),
                          **dice.some(volumeClaimTemplates=claims, podManagementPolicy="Parallel"),
                          **dice.some(0.2, ordinals={"start": 1}, updateStrategy={"rollingUpdate": {"partition": 1}}))
        self.add_pods([f"{name}-{ordinal}" for ordinal in range(dice.pick(0, 2))], namespace, template,
                      ("StatefulSet", name))

    def add_daemon_set(self, name, namespace):
        template = self.template(name)
        template["spec"]["containers"] = [{"name": name, "resources": {"requests": {"cpu": "600m"}}}]
        self.add_workload("DaemonSet", name, namespace, template,
                          **self.dice.some(updateStrategy={"rollingUpdate": {"maxUnavailable": "50%"}}))
        for node in self.node_names[self.dice.pick(0, 0, 1, 9):]:
            pod = self.pod(f"{name}-{node}", namespace, template, ("DaemonSet", name), self.dice.pick(node, node, None))
            pin = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}
            pod["spec"].setdefault("affinity", {})["nodeAffinity"] = {REQUIRED: {"nodeSelectorTerms": [pin]}}
            self.pods.append(pod)

    def add_job(self, name, namespace):
        dice, template = self.dice, self.template(name)
        template["spec"]["restartPolicy"] = "Never"
        template["spec"]["containers"][0].update(dice.some(0.3, command=["sleep", "75"]))
        stated = dice.some(0.3, annotations={"podsim/duration": "130s"})
        if dice.chance():
            self.add_workload("CronJob", name, namespace, template, stated,
                              schedule=dice.pick("*/7 * * * *", "5 10 * * *"),
                              **dice.some(concurrencyPolicy=dice.pick("Forbid", "Replace"), timeZone="UTC"))
            stated, name = owned_by("CronJob", name), f"{name}-29539310"
        ignoring = {"rules": [{"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]}]}
        status = dice.pick(None, None, {"succeeded": 1}, {"conditions": [{"type": "Failed", "status": "True"}]})
        self.add_workload("Job", name, namespace, template, stated, status, parallelism=2, completions=dice.pick(2, 5),
                          **dice.some(0.3, backoffLimit=0, activeDeadlineSeconds=400, podFailurePolicy=ignoring))
        if status and "conditions" in status:
            self.templates = [one for one in self.templates if one[0] != f"Job/{name}"]
        self.add_pods([f"{name}-{end}" for end in "pq"[:dice.randint(0, 2)]], namespace, template, ("Job", name))
        if dice.chance():
            done = self.pod(f"{name}-done", namespace, template, ("Job", name), self.node_names[0])
            ended = {"state": {"terminated": {"finishedAt": stamp(dice.randint(0, 200))}}}
            done["status"].update(phase="Succeeded", containerStatuses=[ended])
            self.pods.append(done)

    def add_others(self, name, namespace):
        dice, template = self.dice, self.template(name)
        kind = dice.pick("ReplicaSet", "ReplicationController", "PodTemplate", "Node", "Cluster", None)
        if kind == "PodTemplate":
            self.workloads.append(make(kind, name, namespace, template=template))
            self.templates.append((name, namespace))
        elif kind == "Node":
            node = self.node_names[0]
            self.pods.append(self.pod(f"{name}-{node}", namespace, template, (kind, node), node))
        else:
            if kind in ("ReplicaSet", "ReplicationController"):
                self.add_workload(kind, name, namespace, template, replicas=dice.pick(0, 3))
            self.add_pods([f"{name}-p", f"{name}-q"], namespace, template, dice.pick(kind and (kind, name), None))

    def populate(self):
        for add, names in ((self.add_deployment, ("web", "cache")), (self.add_stateful_set, ("db-1",)),
                           (self.add_daemon_set, ("agent", "logs")), (self.add_job, ("report",)),
                           (self.add_others, ("misc", "extra"))):
            for name in names:
                if self.dice.chance(0.45):
                    add(name, self.dice.pick(*NAMESPACES))

    def storage(self):
        dice = self.dice
        terms = {"accessModes": [dice.pick("ReadWriteOnce", "ReadWriteOncePod")], "storageClassName": "fast"}
        asked = {**terms, "resources": {"requests": {"storage": "1Gi"}}}
        for name in "fast", "slow":
            yield make("StorageClass", name, provisioner="disk.test", volumeBindingMode="WaitForFirstConsumer",
                       metadata={"annotations": {"storageclass.kubernetes.io/is-default-class": "true"}},
                       **dice.some(allowedTopologies=[{"matchLabelExpressions": [{"key": ZONE, "values": ["west"]}]}]))
        for namespace in NAMESPACES if dice.chance(0.8) else ():
            yield make("PersistentVolumeClaim", "waiting", namespace, spec=asked)
            yield make("PersistentVolumeClaim", "bound", namespace,
                       {"annotations": {"pv.kubernetes.io/bind-completed": "yes"}},
                       spec={**asked, "volumeName": f"volume-{namespace}"})
            yield make("PersistentVolume", f"volume-{namespace}", status={"phase": "Bound"}, spec={
                **terms, "capacity": {"storage": "5Gi"}, "claimRef": {"namespace": namespace, "name": "bound"},
                "csi": {"driver": "disk.test", "volumeHandle": namespace},
                "nodeAffinity": {"required": {"nodeSelectorTerms": [one_of(ZONE, "east")]}}})
        yield make("CSINode", self.node_names[0],
                   spec={"drivers": [{"name": "disk.test", "allocatable": {"count": 1}}]})
        yield make("VolumeAttachment", "held",
                   spec={"nodeName": self.node_names[0], "source": {"persistentVolumeName": "volume-lab"}})
        if dice.chance(0.3):
            yield make("CSIDriver", "disk.test", spec={"storageCapacity": True})
            yield make("CSIStorageCapacity", "room", "default", storageClassName="slow", capacity="9Gi",
                       nodeTopology={"matchLabels": {ZONE: "west"}})

    def policies(self, namespace):
        dice = self.dice
        selector = {"app": dice.pick("web", "cache", "db-1")}
        yield make("Namespace", namespace, metadata={"labels": {"team": dice.pick("blue", "red")}})
        if self.uses("services", 0.8):
            yield make("Service", "front", namespace, spec={"selector": selector})
        if self.uses("budgets", 0.8):
            yield make("PodDisruptionBudget", "keep", namespace,
                       spec={"selector": dice.pick({"matchLabels": selector}, {}),
                             **dice.pick({"minAvailable": "60%"}, {"maxUnavailable": 0}, {})},
                       status={"disruptionsAllowed": dice.pick(0, 1), "disruptedPods": {"web-5d8f7-p": stamp(0)}})
        if self.uses("autoscalers", 0.8):
            metric = {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 50}}
            rules = {"scaleUp": {"policies": [{"type": "Pods", "value": 1, "periodSeconds": 60}]}}
            yield make("HorizontalPodAutoscaler", "scaler", namespace, spec={
                "scaleTargetRef": {"kind": "Deployment", "name": "web"}, "minReplicas": 3, "maxReplicas": 7,
                **dice.some(metrics=[{"type": "Resource", "resource": metric}], behavior=rules)})
        if self.uses("quotas", 0.6):
            yield make("ResourceQuota", "cap", namespace, spec={"hard": dice.pick({"pods": "6"}, {"requests.cpu": "7"}),
                                                                **dice.some(scopes=["NotBestEffort"])})
        if self.uses("quotas", 0.6):
            yield make("ElasticQuota", "share", namespace,
                       spec={"min": {"cpu": "4", "memory": "9Gi"}, "max": {"cpu": "12", "memory": "99Gi"}})
        if self.uses("admission"):
            yield make("LimitRange", "usual", namespace,
                       spec={"limits": [{"type": "Container", "default": {"cpu": "3", "memory": "6Gi"}}]})
        if "gangs" in self.features:
            yield make("PodGroup", "crew", namespace,
                       spec={"minMember": 2,
                             **dice.some(queue="night", minResources={"cpu": "2"}, scheduleTimeoutSeconds=20)})

    def surroundings(self):
        """Every object but the nodes, the pods and the workloads."""
        objects = [one for namespace in NAMESPACES for one in self.policies(namespace)]
        if "priorities" in self.features:
            objects += [make("PriorityClass", "high", value=1000),
                        make("PriorityClass", "polite", value=500, preemptionPolicy="Never",
                             globalDefault=self.dice.chance(0.3))]
        if "admission" in self.features:
            objects.append(make("RuntimeClass", "sandbox", overhead={"podFixed": {"cpu": "250m"}},
                                scheduling={"tolerations": [{"key": "dedicated", "operator": "Exists"}]}))
        if "gangs" in self.features:
            objects.append(make("Queue", "night", spec={"weight": 3, "capability": {"cpu": "6"}}))
        return objects + list(self.storage() if "volumes" in self.features else ())

    def finish(self, objects):
        """Gives the objects uids if the cluster is dumped. A few workloads stay manifests."""
        for one in objects if self.is_dumped else ():
            if one["kind"] not in ("Deployment", "StatefulSet", "DaemonSet", "CronJob") or self.dice.chance(0.8):
                one["metadata"].setdefault("uid", f"uid-{one['metadata']['name']}")
        return objects
