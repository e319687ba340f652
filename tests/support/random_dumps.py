"""Seeded random clusters for capacity questions, as manifests and as the dump that they would settle into."""

import random

from support.objects import cron_job, deployment, dumped_pod, node

POOL, ZONE = "eks.amazonaws.com/nodegroup", "topology.kubernetes.io/zone"
TYPES = {4: "m6i.xlarge", 8: "m6i.2xlarge"}


class RandomCluster:
    """Its pods fill no more than about half of it. `workloads` maps a name to its replicas, CPU and pod spec."""

    def __init__(self, seed, same_size):
        self.chance = chance = random.Random(seed)
        self.nodes, self.workloads, self.others = [], {}, []
        self.pools = ["general", "special"][:chance.randint(1, 2)]
        for pool in self.pools:
            cpu, count = chance.choice((4, 8)), chance.randint(3, 6)
            is_apart = pool == "special" and chance.random() < 0.6
            for n in range(count):
                labels = {POOL: pool, ZONE: "abc"[n % 3], "node.kubernetes.io/instance-type": TYPES[cpu]}
                taints = [{"key": pool, "effect": "NoSchedule"}] * is_apart
                self.nodes.append({**node(f"{pool}-{n}", cpu, labels=labels), "spec": {"taints": taints}})
            spec = {"nodeSelector": {POOL: pool}, "tolerations": [{"key": pool}]} if is_apart else {}
            for n in range(chance.randint(1, 3)):
                size = 0.5 if same_size else chance.choice((0.25, 0.5, 1))
                self.workloads[f"{pool}{n}"] = chance.randint(1, int(cpu * count / 6 / size)), size, spec
        if chance.random() < 0.5:
            agent = deployment("agent", 1, "200m", tolerations=[{"operator": "Exists"}])
            self.others.append({**agent, "kind": "DaemonSet"})
        for n in range(chance.choice((0, 0, 1, 3))):
            schedule = chance.choice(("0 2 * * *", "30 2 * * *", "0 */6 * * *", "0 2 * * 2", "15 2 2 * *"))
            self.others.append(cron_job(f"cron{n}", schedule, 0.5, chance.choice(("10m", "1h")),
                                        parallelism=chance.randint(1, 6)))

    def manifests(self):
        return [*self.nodes, *self.others, *(deployment(name, replicas, cpu, **spec)
                                             for name, (replicas, cpu, spec) in self.workloads.items())]

    def dump(self, placements):
        """`placements` has the name and the node of each pod, from a run of the manifests."""
        pods = []
        for name, on in placements:
            workload = name.split("-")[0]
            if workload in self.workloads:
                _, cpu, spec = self.workloads[workload]
                pods.append(dumped_pod(name, cpu, on, f"{workload}-abc", **spec))
                pods[-1]["metadata"]["labels"] = {"app": workload, "pod-template-hash": "abc"}
        return [{**item, "metadata": {**item["metadata"], "uid": item["metadata"]["name"]}}
                if item["kind"] != "DaemonSet" else item for item in self.manifests()] + pods

    def stuck_pod(self):
        """A pod that was Pending in the dump, and that no node of any of these types could take."""
        claim = [{"name": "v", "persistentVolumeClaim": {"claimName": "gone"}}]
        needs = {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [
            {"topologyKey": ZONE, "labelSelector": {"matchLabels": {"app": "absent"}}}]}}
        cpu, spec = self.chance.choice(((500, {}), (3, {"nodeSelector": {"disk": "tape"}}), (3, {"affinity": needs}),
                                        (3, {"schedulingGates": [{"name": "wait"}]}), (3, {"volumes": claim})))
        unrelated = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "other"}, "spec": {}}
        return [dumped_pod("stuck", cpu, owner=self.chance.choice((None, "stuck-abc")), **spec), unrelated]
