#!/usr/bin/env python3
"""Write a benchmark workload: cluster.json, trace.csv, and pods.json (the first pods, for kube-scheduler)."""

from __future__ import annotations

import argparse
import json
import math
import random
from pathlib import Path
from typing import Any

Obj = dict[str, Any]

HOST, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
NODES, PODS = 5000, 1_000_000
MACHINES = [(16, 64), (32, 128), (32, 64), (64, 256), (96, 768)]  # cores, GiB
KINDS = {
    "plain": "64 request sizes, 70% load",
    "distinct": "nearly every request its own size, 70% load",
    "constrained": "500 applications with spreading, affinity and tolerations, 70% load",
    "overload": "64 request sizes, three priorities, 115% load: backlog and preemption",
}


def node(rng: random.Random, index: int, constrained: bool) -> Obj:
    name, (cores, gib) = f"node-{index:05}", rng.choice(MACHINES)
    room = {"cpu": f"{cores * 1000 - 110}m", "memory": f"{gib * 1024 - 2048}Mi", "pods": "110"}
    labels = {HOST: name, ZONE: "abc"[index % 3], "disk": rng.choice(["ssd", "hdd"])}
    spec = {"taints": [{"key": "spot", "effect": "NoSchedule"}]} if constrained and index % 10 == 0 else {}
    return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}, "spec": spec,
            "status": {"capacity": room, "allocatable": room}}


def rules(app: int) -> Obj:
    own = {"labelSelector": {"matchLabels": {"app": f"app-{app}"}}}
    friend = {"labelSelector": {"matchLabels": {"app": f"app-{app - 1}"}}}
    spread = [{"maxSkew": 2, "topologyKey": ZONE, "whenUnsatisfiable": "DoNotSchedule", **own},
              {"maxSkew": 1, "topologyKey": HOST, "whenUnsatisfiable": "ScheduleAnyway", **own}]
    choices: list[Obj] = [
        {"topologySpreadConstraints": spread},
        {
            "affinity": {
                "podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [{"topologyKey": HOST, **own}]}
            }
        },
        {
            "affinity": {
                "podAffinity": {
                    "preferredDuringSchedulingIgnoredDuringExecution": [
                        {"weight": 50, "podAffinityTerm": {"topologyKey": HOST, **friend}}
                    ]
                }
            }
        },
        {"nodeSelector": {"disk": "ssd"}},
        {"tolerations": [{"key": "spot", "operator": "Exists"}]},
    ]
    return choices[app % len(choices)]


def pod(milli: int, mib: int, app: int | None) -> Obj:
    container = {
        "name": "main",
        "image": "pause:3",
        "resources": {"requests": {"cpu": f"{milli}m", "memory": f"{mib}Mi"}},
    }
    if app is None:
        return {"metadata": {}, "spec": {"containers": [container]}}
    return {"metadata": {"labels": {"app": f"app-{app}"}}, "spec": {"containers": [container], **rules(app)}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="; ".join(f"{k}: {v}" for k, v in KINDS.items()))
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("out", type=Path)
    parser.add_argument("--nodes", type=int, default=NODES)
    parser.add_argument("--pods", type=int, default=PODS)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    rng, constrained = random.Random(args.seed), args.kind == "constrained"
    objects = [node(rng, i, constrained) for i in range(args.nodes)]
    capacity = sum(int(n["status"]["allocatable"]["cpu"][:-1]) for n in objects)

    def size() -> tuple[int, int]:
        milli = 100 + round(rng.betavariate(1.2, 3.5) * 7900)
        return milli, round(milli * rng.uniform(1, 5))

    sizes = [size() for _ in range(500 if constrained else 64)]
    if constrained:
        objects += [
            {"apiVersion": "v1", "kind": "PodTemplate", "metadata": {"name": f"app-{i}"}, "template": pod(*s, i)}
            for i, s in enumerate(sizes)
        ]
    mean_milli, mean_duration = sum(s[0] for s in sizes) / len(sizes), 600
    rate = (1.15 if args.kind == "overload" else 0.7) * capacity / mean_milli / mean_duration

    args.out.mkdir(parents=True, exist_ok=True)
    clock, first = 0.0, []
    with open(args.out / "trace.csv", "w") as trace:
        trace.write("time,name,cpu,memory,duration,priority,template\n")
        for i in range(args.pods):
            clock += rng.expovariate(rate)
            app = rng.randrange(len(sizes))
            milli, mib = size() if args.kind == "distinct" else sizes[app]
            duration = rng.lognormvariate(math.log(mean_duration) - 0.5, 1)
            priority = rng.choice([0, 0, 0, 100, 1000]) if args.kind == "overload" else 0
            template = f"app-{app}" if constrained else ""
            trace.write(f"{clock:.3f},pod-{i},{milli}m,{mib}Mi,{duration:.3f},{priority},{template}\n")
            if i < 2 * args.nodes:
                body = pod(milli, mib, app if constrained else None)
                first.append(
                    {
                        "apiVersion": "v1",
                        "kind": "Pod",
                        "metadata": {"name": f"pod-{i}", **body["metadata"]},
                        "spec": body["spec"],
                    }
                )
    for name, items in (("cluster", objects), ("pods", first)):
        (args.out / f"{name}.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))


if __name__ == "__main__":
    main()
