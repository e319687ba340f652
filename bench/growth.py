#!/usr/bin/env python3
"""Time podsim on production-shaped clusters and long backlogs, at one size and at ten times that size.

The larger run is also given in floors: multiples of the CPU time that floor.c takes for a million pods.
"""

from __future__ import annotations

import argparse
import json
import math
import random
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any, Callable

from timing import build_floor, time_command, write_workload
from workload import HOST, ZONE, Obj


def thing(api: str, kind: str, name: str, namespace: str | None = None, **body: Any) -> Obj:
    return {
        "apiVersion": api,
        "kind": kind,
        "metadata": {"name": name, **({"namespace": namespace} if namespace else {}), **body.pop("metadata", {})},
        **body,
    }


class Case:
    """A scenario under construction, and the command that answers it."""

    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.command = ["run"]
        self.objects: list[Obj] = []
        self.rows: list[str] = []
        self.files: dict[str, str] = {}
        self.scenario: Obj = {"cluster": {}}

    def pool(self, count: int, **more: Any) -> None:
        self.scenario["cluster"]["pools"] = {
            "general": {"count": count, "cpu": 16, "memory": "64Gi", "zones": ["a", "b", "c"], **more}
        }

    def pod_spec(self, app: str, index: int) -> Obj:
        """Two in three spread over zones, and every other one keeps apart by host."""
        spec: Obj = {
            "containers": [
                {
                    "name": "main",
                    "image": app,
                    "resources": {"requests": {"cpu": f"{self.rng.randint(2, 10)}00m", "memory": "1Gi"}},
                }
            ]
        }
        own: Obj = {"labelSelector": {"matchLabels": {"app": app}}}
        if index % 3 < 2:
            spec["topologySpreadConstraints"] = [
                {
                    "maxSkew": 1,
                    "topologyKey": ZONE,
                    "whenUnsatisfiable": ["DoNotSchedule", "ScheduleAnyway"][index % 3],
                    **own,
                }
            ]
        term = {"topologyKey": HOST, **own}
        if index % 4 == 0:
            spec["affinity"] = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
        elif index % 4 == 1:
            spec["affinity"] = {
                "podAntiAffinity": {
                    "preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "podAffinityTerm": term}]
                }
            }
        return spec

    def workload(self, kind: str, name: str, namespace: str, replicas: int, pod: Obj, **spec: Any) -> None:
        labels = {"app": name}
        body = {
            "replicas": replicas,
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": pod},
            **spec,
        }
        self.objects.append(thing("apps/v1", kind, name, namespace, spec=body))

    def budget(self, name: str, namespace: str) -> None:
        self.objects.append(
            thing(
                "policy/v1",
                "PodDisruptionBudget",
                name,
                namespace,
                spec={"maxUnavailable": 1, "selector": {"matchLabels": {"app": name}}},
            )
        )

    def services(self, count: int) -> None:
        for i in range(count):
            name, namespace = f"w{i}", f"team{i % 50}"
            self.workload("Deployment", name, namespace, 6, self.pod_spec(name, i))
            self.objects.append(thing("v1", "Service", name, namespace, spec={"selector": {"app": name}}))
            self.budget(name, namespace)

    def jobs(self, nodes: int, load: float, hours: int, tenants: int = 1, widest: int = 1) -> None:
        self.pool(nodes)
        rate, time, index = nodes * 16 * load / (7 / 3 * 600) / ((widest + 1) / 2), 0.0, 0
        while (time := time + self.rng.expovariate(rate)) < hours * 3600:
            cores, mebibytes = self.rng.choice([1, 2, 4]), self.rng.randint(500, 4000)
            size = f"{cores},{mebibytes}Mi,{int(self.rng.expovariate(1 / 600)) + 1}"
            index, tenant = index + 1, self.rng.randrange(tenants)
            group, width = f"j{index}" if widest > 1 else "", self.rng.randint(1, widest)
            self.rows += [f"{time:.3f},j{index}-{i},team{tenant},{size},{group}" for i in range(width)]

    def write(self, folder: Path) -> None:
        if self.objects:
            self.files["objects.json"] = json.dumps({"apiVersion": "v1", "kind": "List", "items": self.objects})
            self.scenario["cluster"]["files"] = ["objects.json"]
        if self.rows:
            self.files["trace.csv"] = "\n".join(["time,name,namespace,cpu,memory,duration,group", *self.rows, ""])
            self.scenario["workload"] = {"traces": ["trace.csv"]}
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in {**self.files, "scenario.json": json.dumps(self.scenario)}.items():
            (folder / name).write_text(text)


def failures(case: Case, scale: int) -> None:
    case.services(500 * scale)
    case.pool(150 * scale)
    case.scenario.update(failures={"random": {"mtbf": "30d", "repair": "1h"}}, until="30d")


def upgrade(case: Case, scale: int) -> None:
    case.objects.append(
        thing(
            "storage.k8s.io/v1",
            "StorageClass",
            "disk",
            provisioner="disk.example.com",
            volumeBindingMode="WaitForFirstConsumer",
        )
    )
    claim = {
        "metadata": {"name": "data"},
        "spec": {
            "storageClassName": "disk",
            "accessModes": ["ReadWriteOnce"],
            "resources": {"requests": {"storage": "10Gi"}},
        },
    }
    for i in range(500 * scale):
        case.workload(
            "StatefulSet",
            f"db{i}",
            "default",
            3,
            case.pod_spec(f"db{i}", 8),
            serviceName="db",
            volumeClaimTemplates=[claim],
        )
    case.pool(100 * scale)
    case.scenario.update(
        pods={"startup": "20s"}, events=[{"at": "10m", "upgrade": {"pool": "general", "parallel": 5 * scale}}]
    )


def storm(case: Case, scale: int) -> None:
    case.services(200 * scale)
    case.pool(50 * scale)
    urgent = {
        "containers": [{"name": "main", "image": "big", "resources": {"requests": {"cpu": "4"}}}],
        "priorityClassName": "urgent",
    }
    case.objects.append(thing("scheduling.k8s.io/v1", "PriorityClass", "urgent", value=1000))
    case.workload("Deployment", "big", "default", 0, urgent)
    case.scenario.update(events=[{"at": "10m", "scale": {"workload": "big", "replicas": 100 * scale}, "for": "30m"}])


def scale_down(case: Case, scale: int) -> None:
    case.services(200 * scale)
    case.pool(120 * scale, min=3, max=200 * scale)
    case.scenario.update(until="12h")


def daily_demand(case: Case, workloads: int) -> None:
    case.files["demand.csv"] = "time,cpu\n" + "".join(
        f"{i * 300},{2.5 + 1.5 * math.sin(i / 288 * math.tau):.2f}\n" for i in range(289)
    )
    for i in range(workloads):
        target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": f"w{i}"}
        spec = {"scaleTargetRef": target, "minReplicas": 2, "maxReplicas": 15, "targetCPUUtilizationPercentage": 70}
        case.objects.append(thing("autoscaling/v1", "HorizontalPodAutoscaler", f"w{i}", f"team{i % 50}", spec=spec))
    controllers = {f"w{i}": {"demand": "demand.csv"} for i in range(workloads)}
    case.scenario.update(pods={"startup": "20s"}, controllers=controllers)


def autoscaled_day(case: Case, scale: int) -> None:
    case.services(200 * scale)
    case.pool(60 * scale, min=3, max=400 * scale)
    daily_demand(case, 200 * scale)


def karpenter_day(case: Case, scale: int) -> None:
    """At ten times the size: about 1,000 nodes, of 300 types with 2 to 8 cores."""
    case.services(200 * scale)
    daily_demand(case, 200 * scale)
    sizes = [(cores, cores * gib) for cores in (2, 4, 8) for gib in (2, 4, 8, 16)] * 25
    case.files["types.csv"] = "name,cpu,memory,pods,price_per_hour\n" + "".join(
        f"type-{i},{cores},{gib}Gi,58,{(0.03 * cores + 0.004 * gib) * case.rng.uniform(0.9, 1.3):.4f}\n"
        for i, (cores, gib) in enumerate(sizes)
    )
    case.objects.append(thing("karpenter.sh/v1", "NodePool", "general", spec={"template": {"spec": {}}}))
    case.scenario["cluster"].update(catalog="types.csv", zones=["a", "b", "c"])


def descheduler(case: Case, scale: int) -> None:
    case.services(200 * scale)
    case.pool(60 * scale)
    names = ["RemoveDuplicates", "RemovePodsViolatingTopologySpreadConstraint"]
    profile = {"name": "all", "pluginConfig": [{"name": n} for n in names], "plugins": {"balance": {"enabled": names}}}
    policy = {"apiVersion": "descheduler/v1alpha2", "kind": "DeschedulerPolicy", "profiles": [profile]}
    case.scenario.update(
        until="1d",
        events=[{"at": "10m", "fail": {"zone": "b"}, "for": "30m"}],
        descheduler={"baseline": False, "policy": policy},
    )


def dump(*command: str) -> Callable[[Case, int], None]:
    def build(case: Case, scale: int) -> None:
        nodes, ready = 200 * scale, [{"type": "Ready", "status": "True"}]
        waits = [
            {"key": f"node.kubernetes.io/{k}", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}
            for k in ("not-ready", "unreachable")
        ]
        for i in range(nodes):
            status = {"allocatable": {"cpu": "16", "memory": "64Gi", "pods": "110"}, "conditions": ready}
            case.objects.append(
                thing(
                    "v1",
                    "Node",
                    f"n{i}",
                    metadata={"uid": f"n{i}", "labels": {HOST: f"n{i}", ZONE: "abc"[i % 3]}},
                    status=status,
                )
            )
        for i in range(nodes * 10 // 6):
            app, namespace = f"w{i}", f"team{i % 50}"
            spec = {**case.pod_spec(app, 3 * i + 1 + i % 2), "tolerations": waits}
            owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": app, "uid": app, "controller": True}
            case.budget(app, namespace)
            for j in range(6):
                metadata = {"uid": f"{app}-{j}", "labels": {"app": app}, "ownerReferences": [owner]}
                case.objects.append(
                    thing(
                        "v1",
                        "Pod",
                        f"{app}-{j}",
                        namespace,
                        metadata=metadata,
                        spec={**spec, "nodeName": f"n{(6 * i + j) % nodes}"},
                        status={"phase": "Running", "conditions": ready},
                    )
                )
        case.command = ["capacity", *command, "--seeds=1"]

    return build


def backlog(widest: int = 1, **scenario: str) -> Callable[[Case, int], None]:
    def build(case: Case, scale: int) -> None:
        case.jobs(50, 1.15, 2 * scale, tenants=5, widest=widest)
        case.scenario.update(scenario)

    return build


def elastic_quotas(case: Case, scale: int) -> None:
    case.jobs(10 * scale, 1.05, 2, tenants=2 * scale)
    limits = {"min": {"cpu": "75", "memory": "300Gi"}, "max": {"cpu": "160", "memory": "900Gi"}}
    case.objects += [
        thing("scheduling.x-k8s.io/v1alpha1", "ElasticQuota", "quota", f"team{i}", spec=limits)
        for i in range(2 * scale)
    ]
    case.scenario.update(config="capacity-scheduling")


CASES: dict[str, Callable[[Case, int], None]] = {
    "failures": failures,
    "upgrade": upgrade,
    "storm": storm,
    "scale-down": scale_down,
    "autoscaled-day": autoscaled_day,
    "karpenter-day": karpenter_day,
    "descheduler": descheduler,
    "size": dump("size"),
    "survive": dump("survive"),
    "headroom": dump("headroom"),
    "elastic-quotas": elastic_quotas,
    "coscheduling": backlog(16, config="coscheduling"),
    "volcano": backlog(16, config="volcano"),
    **{name: backlog(architecture=name) for name in ("borg", "mesos", "yarn", "flow")},
}


def cpu_seconds(argv: list[str | Path], folder: Path, limit: int) -> float:
    """Returns the command's CPU time, which is infinite if the command used up the limit."""
    timing = time_command(["prlimit", f"--cpu={limit}", *argv], folder)
    if timing.status < 0 and timing.cpu_seconds > 0.9 * limit:
        return math.inf
    if timing.status not in (0, 3):
        sys.exit(f"{folder.name} failed: {timing.errors[-300:]}")
    return timing.cpu_seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("podsim", type=Path)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--at-most", type=float, default=math.inf, help="exit 1 if a case takes more floors than this")
    parser.add_argument("--give-up", type=int, default=60, help="CPU seconds")
    parser.add_argument("--keep", type=Path, help="leave the inputs in this folder")
    args = parser.parse_args()
    floors = {}
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        write_workload("plain", work)
        program = build_floor(work)
        floor = statistics.median(cpu_seconds([program, "trace.csv", f"floor-{i}.db"], work, 60) for i in range(3))
        for name in args.cases:
            seconds = []
            for scale in (1, 10):
                case, folder = Case(args.seed), (args.keep or work) / f"{name}-{scale}"
                CASES[name](case, scale)
                case.write(folder)
                (folder / "run.db").unlink(missing_ok=True)
                seconds.append(
                    cpu_seconds(
                        [args.podsim.resolve(), *case.command, "scenario.json", "-o", "run.db"], folder, args.give_up
                    )
                )
            floors[name] = seconds[1] / floor
            print(
                f"{name:15} {seconds[0]:6.2f} s, then {seconds[1]:6.2f} s: "
                f"{seconds[1] / seconds[0]:5.0f} x as long, {floors[name]:5.2f} floors",
                flush=True,
            )
    over = [name for name, figure in floors.items() if figure > args.at_most]
    print(
        f"median {statistics.median(floors.values()):.2f} floors, worst {max(floors.values()):.2f}"
        + (f"; {len(over)} of {len(floors)} over: {', '.join(over)}" if over else "")
    )
    return 1 if over else 0


if __name__ == "__main__":
    sys.exit(main())
