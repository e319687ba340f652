#!/usr/bin/env python3
"""Record twelve minutes of a real control plane under arrivals, joins, failures, a drain and preemption.

Scheduler and controllers are the real programs. The kubelets are played by this script.
"""

from __future__ import annotations

import argparse
import contextlib
import datetime
import gzip
import json
import random
import subprocess
import threading
import time
from functools import partial
from pathlib import Path
from typing import Any, Callable

from controlplane import ApiError, ControlPlane, Obj, location
from worlds import GPU, HOST, ZONE, resource

KINDS = "nodes,pods,namespaces,services,deployments,replicasets,statefulsets,daemonsets,jobs,pdb,priorityclasses"
AUDIT = {
    "apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"], "omitManagedFields": True,
    "rules": [{"level": "RequestResponse", "verbs": ["create", "update", "patch", "delete"],
               "resources": [{"group": "", "resources": ["pods", "pods/*", "nodes", "nodes/*"]}]}],
}


def now(precision: str = "seconds") -> str:
    return datetime.datetime.now(datetime.timezone.utc).isoformat(timespec=precision).replace("+00:00", "Z")


class Kubelets:
    """Heartbeats for live nodes; starts their pods, ends `sleep N` after N seconds, confirms deletions."""

    def __init__(self, plane: ControlPlane) -> None:
        self.plane = plane
        self.live: set[str] = set()
        self.started: dict[str, tuple[float, str]] = {}
        self.stopping: dict[str, float] = {}
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._done.set()
        self._thread.join()

    def join(self, node: Obj) -> None:
        name = node["metadata"]["name"]
        self.plane.create(node)
        self.plane.create(
            resource(
                "coordination.k8s.io/v1", "Lease", name, "kube-node-lease", spec={"renewTime": now("microseconds")}
            )
        )
        self.recover(name)

    def recover(self, name: str) -> None:
        ready = {
            "type": "Ready",
            "status": "True",
            "reason": "KubeletReady",
            "lastHeartbeatTime": now(),
            "lastTransitionTime": now(),
        }
        self.plane.call("PATCH", f"/api/v1/nodes/{name}/status", {"status": {"conditions": [ready]}})
        self.live.add(name)

    def _run(self) -> None:
        beat = 0.0
        while not self._done.wait(1):
            if time.monotonic() - beat > 10:
                beat = time.monotonic()
                for name in list(self.live):
                    lease = f"/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/{name}"
                    self.plane.call("PATCH", lease, {"spec": {"renewTime": now("microseconds")}})
            for pod in self.plane.call("GET", "/api/v1/pods?resourceVersion=0")["items"]:
                if pod["spec"].get("nodeName") in self.live:
                    with contextlib.suppress(ApiError):  # the pod went away meanwhile
                        self._sync({**pod, "apiVersion": "v1", "kind": "Pod"})

    def _sync(self, pod: Obj) -> None:
        uid, phase, clock = pod["metadata"]["uid"], pod["status"]["phase"], time.monotonic()
        command = pod["spec"]["containers"][0].get("command")
        if "deletionTimestamp" in pod["metadata"]:
            if clock - self.stopping.setdefault(uid, clock) >= 3:
                if phase in ("Pending", "Running"):
                    self._report(pod, "Failed")
                self.plane.delete(pod)
        elif phase == "Running" and command and clock - self.started[uid][0] >= int(command[1]):
            self._report(pod, "Succeeded")
        elif phase == "Pending" or (phase == "Running" and not self._is_ready(pod)):
            self._report(pod, "Running")

    @staticmethod
    def _is_ready(pod: Obj) -> bool:
        return any(c["type"] == "Ready" and c["status"] == "True" for c in pod["status"]["conditions"])

    def _report(self, pod: Obj, phase: str) -> None:
        since = self.started.setdefault(pod["metadata"]["uid"], (time.monotonic(), now()))[1]
        running = phase == "Running"
        ended = {"startedAt": since, "finishedAt": now(), "exitCode": 0 if phase == "Succeeded" else 143}
        state = {"running": {"startedAt": since}} if running else {"terminated": ended}
        others = [c for c in pod["status"].get("conditions", []) if c["type"] != "Ready"]
        self.plane.call(
            "PATCH",
            location(pod) + "/status",
            {
                "status": {
                    "phase": phase,
                    "startTime": since,
                    "conditions": [*others, {"type": "Ready", "status": str(running), "lastTransitionTime": now()}],
                    "containerStatuses": [
                        {
                            "name": c["name"],
                            "image": c["image"],
                            "imageID": "",
                            "ready": running,
                            "restartCount": 0,
                            "state": state,
                        }
                        for c in pod["spec"]["containers"]
                    ],
                }
            },
        )


def node(rng: random.Random, index: int) -> Obj:
    name, has_gpu = f"node-{index:02}", index in (10, 11)
    cores, ratio = (16, 8) if has_gpu else rng.choice([(4, 4), (8, 2), (8, 4), (16, 2), (16, 4)])
    room = {
        "cpu": f"{cores * 1000 - 90}m",
        "memory": f"{cores * ratio * 1048576 - rng.randrange(700000, 1500000)}Ki",
        "pods": "58",
    }
    room.update({GPU: "4"} if has_gpu else {})
    spec = {"taints": [{"key": GPU, "effect": "NoSchedule"}]} if has_gpu else {}
    labels = {HOST: name, ZONE: "abc"[index % 3]}
    return resource(
        "v1", "Node", name, metadata={"labels": labels}, spec=spec, status={"capacity": room, "allocatable": room}
    )


def template(app: str, cpu: str, memory: str, **spec: Any) -> Obj:
    container = {
        "name": "main",
        "image": f"example.com/{app}:1",
        "resources": {"requests": {"cpu": cpu, "memory": memory}},
    }
    return {"metadata": {"labels": {"app": app}}, "spec": {"containers": [container], **spec}}


def service(kind: str, app: str, pod: Obj, **spec: Any) -> Obj:
    return resource(
        "apps/v1", kind, app, "default", spec={"selector": {"matchLabels": {"app": app}}, "template": pod, **spec}
    )


def services() -> list[Obj]:
    def selects(app: str) -> Obj:
        return {"labelSelector": {"matchLabels": {"app": app}}}

    spread = [{"maxSkew": 2, "topologyKey": ZONE, "whenUnsatisfiable": "DoNotSchedule", **selects("web")}]
    apart = {
        "podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [{"topologyKey": HOST, **selects("api")}]}
    }
    near = {
        "podAffinity": {
            "preferredDuringSchedulingIgnoredDuringExecution": [
                {"weight": 50, "podAffinityTerm": {"topologyKey": HOST, **selects("api")}}
            ]
        }
    }
    return [
        resource("scheduling.k8s.io/v1", "PriorityClass", "serving", value=1000),
        resource(
            "policy/v1",
            "PodDisruptionBudget",
            "web",
            "default",
            spec={"maxUnavailable": 1, "selector": {"matchLabels": {"app": "web"}}},
        ),
        service(
            "DaemonSet",
            "agent",
            template(
                "agent", "100m", "128Mi", priorityClassName="system-node-critical", tolerations=[{"operator": "Exists"}]
            ),
        ),
        service(
            "Deployment",
            "web",
            template("web", "900m", "1500Mi", priorityClassName="serving", topologySpreadConstraints=spread),
            replicas=12,
        ),
        service(
            "Deployment",
            "api",
            template("api", "1500m", "2Gi", priorityClassName="serving", affinity=apart),
            replicas=5,
        ),
        service("Deployment", "cache", template("cache", "250m", "3Gi", affinity=near), replicas=6),
        service("StatefulSet", "db", template("db", "2", "6Gi", priorityClassName="serving"), replicas=3),
    ]


def job(rng: random.Random, index: int) -> Obj:
    pod = template(
        "batch",
        rng.choice(["250m", "500m", "1", "2", "3"]),
        rng.choice(["512Mi", "1Gi", "2Gi", "6Gi"]),
        restartPolicy="Never",
    )
    container = pod["spec"]["containers"][0]
    container["command"] = ["sleep", str(max(5, min(200, round(rng.lognormvariate(3.6, 0.7)))))]
    if rng.random() < 0.12:
        container["resources"]["limits"] = {GPU: rng.choice([1, 1, 2])}
        pod["spec"]["tolerations"] = [{"key": GPU, "operator": "Exists"}]
    width = rng.choice([1, 1, 1, 2, 4])
    spec = {"template": pod, "parallelism": width, "completions": width, "ttlSecondsAfterFinished": 30}
    return resource("batch/v1", "Job", f"job-{index:03}", "default", spec=spec)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--config", type=Path, required=True, help="KubeSchedulerConfiguration, as JSON")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    out, rng = args.out.resolve(), random.Random(args.seed)
    out.mkdir(parents=True, exist_ok=True)
    (out / "audit-policy.json").write_text(json.dumps(AUDIT, indent=2))
    with ControlPlane([f"--audit-policy-file={out}/audit-policy.json", f"--audit-log-path={out}/audit.jsonl"]) as plane:

        def kubectl(*words: str, to: str | None = None) -> subprocess.Popen[bytes]:
            return plane.spawn(
                "kubectl", f"--kubeconfig={plane.kubeconfig}", *words, output=open(out / to, "wb") if to else None
            )

        plane.scheduler(json.loads(args.config.read_text()))
        plane.spawn(
            "kube-controller-manager", f"--kubeconfig={plane.kubeconfig}", "--leader-elect=false", "--secure-port=0"
        )
        kubelets = Kubelets(plane)
        for index in range(12):
            kubelets.join(node(rng, index))
        for obj in services():
            plane.create(obj)
        time.sleep(30)
        kubectl("get", KINDS, "-A", "-o", "yaml", to="snapshot.yaml").wait()
        for kind in ("pods", "nodes", "replicasets"):
            kubectl("get", kind, "-A", "--watch", "--output-watch-events", "-o", "json", to=f"{kind}.watch.json")
        story: list[tuple[float, str, Callable[[], object]]] = [
            (90, "node-03 stops answering for good", partial(kubelets.live.discard, "node-03")),
            (150, "web scales from 12 to 44", partial(kubectl, "scale", "deployment/web", "--replicas=44")),
            (210, "node-12 joins", partial(kubelets.join, node(rng, 12))),
            (230, "node-13 joins", partial(kubelets.join, node(rng, 13))),
            (270, "node-07 stops answering", partial(kubelets.live.discard, "node-07")),
            (330, "node-05 is drained", partial(kubectl, "drain", "node-05", "--ignore-daemonsets")),
            (380, "node-07 answers again", partial(kubelets.recover, "node-07")),
            (
                400,
                "api rolls to a new image",
                partial(kubectl, "set", "image", "deployment/api", "main=example.com/api:2"),
            ),
            (460, "node-05 is uncordoned", partial(kubectl, "uncordon", "node-05")),
            (500, "web scales from 44 to 15", partial(kubectl, "scale", "deployment/web", "--replicas=15")),
            (540, "node-03 is deleted", partial(kubectl, "delete", "node", "node-03")),
            (720, "the recording ends", lambda: kubectl("get", KINDS, "-A", "-o", "json", to="final.json").wait()),
        ]
        at, index = 3.0, 0
        while (at := at + rng.expovariate(1 / 2.2)) < 560:
            story.append((at, "", partial(plane.create, job(rng, index := index + 1))))
        start, log = time.monotonic(), ["time,event"]
        for at, words, act in sorted(story, key=lambda step: step[0]):
            time.sleep(max(0, start + at - time.monotonic()))
            log += [f'{now()},"{words}"'] if words else []
            act()
        kubelets.stop()
        (out / "story.csv").write_text("\n".join(log) + "\n")
    for name in (
        "audit.jsonl",
        "snapshot.yaml",
        "final.json",
        "pods.watch.json",
        "nodes.watch.json",
        "replicasets.watch.json",
    ):
        (out / f"{name}.gz").write_bytes(gzip.compress((out / name).read_bytes(), mtime=0))
        (out / name).unlink()


if __name__ == "__main__":
    main()
