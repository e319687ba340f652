#!/usr/bin/env python3
"""Time the real kube-scheduler on a cluster file and a file of pending pods (JSON Lists)."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from conformance.controlplane import ControlPlane, free_port  # noqa: E402

ALGORITHM = "scheduler_scheduling_algorithm_duration_seconds"
BOUND = 'scheduler_schedule_attempts_total{profile="default-scheduler",result="scheduled"}'


def metrics(port: int) -> dict[str, float]:
    text = subprocess.run(["curl", "-sk", f"https://127.0.0.1:{port}/metrics"], capture_output=True, text=True).stdout
    return {
        line.rsplit(" ", 1)[0]: float(line.rsplit(" ", 1)[1])
        for line in text.splitlines()
        if line.startswith("scheduler_")
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cluster", type=Path)
    parser.add_argument("pods", type=Path, help="every one of them must fit")
    parser.add_argument("--percentage", type=int, default=0, help="percentageOfNodesToScore; 0 is the adaptive default")
    args = parser.parse_args()
    cluster, pods = (json.loads(path.read_text())["items"] for path in (args.cluster, args.pods))
    config = {
        "apiVersion": "kubescheduler.config.k8s.io/v1",
        "kind": "KubeSchedulerConfiguration",
        "percentageOfNodesToScore": args.percentage,
    }
    with ControlPlane() as plane:
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(plane.create, cluster))
            list(pool.map(plane.create, pods))
        port = free_port()
        plane.scheduler(
            config, "--bind-address=127.0.0.1", f"--secure-port={port}", "--authorization-always-allow-paths=/metrics"
        )
        start, head_start = 0.0, 0.0
        seen: dict[str, float] = {}
        deadline = time.monotonic() + 900
        while seen.get(BOUND, 0) < len(pods):
            if time.monotonic() > deadline:
                raise TimeoutError(f"only {seen.get(BOUND, 0):.0f} of {len(pods)} pods were bound")
            time.sleep(0.25)
            seen = metrics(port)
            if not start and seen.get(BOUND):
                start, head_start = time.monotonic(), seen[BOUND]
        print(json.dumps({
            "pods": len(pods),
            "bound_per_second": round((len(pods) - head_start) / (time.monotonic() - start)),
            "algorithm_only_per_second": round(seen[f"{ALGORITHM}_count"] / seen[f"{ALGORITHM}_sum"]),
        }))


if __name__ == "__main__":
    main()
