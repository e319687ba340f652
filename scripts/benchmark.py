#!/usr/bin/env python3
"""Times podsim on the workloads of bench/, and prints the tables of docs/performance.md.

The real kube-scheduler is timed too if it, kube-apiserver and etcd are on the path.
Exits 1 if ten times the pods take over 12 times as long or 1.5 times the memory, or if a pod does not complete.
"""

import argparse
import json
import shutil
import statistics
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "bench"))
from ratio import Workload, time_against_floor  # noqa: E402
from timing import time_or_exit  # noqa: E402

PLAIN, COMBINED = ROOT / "bench/plain.yaml", ROOT / "bench/combined.yaml"
YARDSTICKS = {
    "plain": Workload("plain"),
    "plain --all-nodes": Workload("plain", all_nodes=True),
    "distinct --all-nodes": Workload("distinct", all_nodes=True),
    "constrained": Workload("constrained"),
    "overload --nodes 500 --pods 500000": Workload("overload", nodes=500, pods=500_000),
}


class Figures(NamedTuple):
    pods: float
    seconds: float
    mebibytes: float

    def cells(self) -> str:
        return f"{self.pods:,.0f} | {self.seconds:.1f} | {self.pods / self.seconds:,.0f} | {self.mebibytes:.0f}"


def prepare(podsim: Path, trace: Path, scenario: Path, *settings: str) -> list[str | Path]:
    """The workload goes to a file first, so that reading it is timed too."""
    flags = [f"--set={setting}" for setting in settings]
    time_or_exit(podsim, "generate", scenario, *flags, "-o", trace)
    return [podsim, "run", scenario, *flags, "--set=workload={generate: null}", "--trace", trace, "--json"]


def measure(command: list[str | Path]) -> Figures:
    with tempfile.TemporaryDirectory() as scratch:
        run = time_or_exit(*command, "-o", f"{scratch}/results.db")
    return Figures(json.loads(run.output)["metrics"]["pods_submitted"], run.wall_seconds, run.mebibytes)


def time_own_workloads(podsim: Path, scratch: Path, rounds: int) -> bool:
    large = [f"cluster.pools.{pool}.count={count}" for pool, count in
             (("small", 20000), ("medium", 20000), ("large", 10000))]
    large += ["workload.generate.length=1h", "workload.generate.streams.pod.perHour=3333333"]
    cases: dict[str, tuple[Path, list[str]]] = {
        "plain, 5,000 nodes": (PLAIN, []),
        "ten times the pods": (PLAIN, ["workload.generate.length=30h"]),
        "50,000 nodes": (PLAIN, large),
        "combined, 1,000 nodes": (COMBINED, []),
        "the same without its events": (COMBINED, ["events=[]"]),
    }
    commands = [prepare(podsim, scratch / f"{number}.csv", scenario, *settings)
                for number, (scenario, settings) in enumerate(cases.values())]
    measured = [[measure(command) for command in commands] for _ in range(rounds)]
    medians = [Figures(*(statistics.median(column) for column in zip(*case))) for case in zip(*measured)]
    plain, longer = medians[:2]
    print("| Workload | Pods | s | Pods/s | MiB | Time per pod, × plain |\n|---|--:|--:|--:|--:|--:|")
    for name, figures in zip(cases, medians):
        print(f"| {name} | {figures.cells()} | {figures.seconds / figures.pods / (plain.seconds / plain.pods):.2f} |")
    time_factor, memory_factor = longer.seconds / plain.seconds, longer.mebibytes / plain.mebibytes
    print(f"\nTen times the pods: {time_factor:.1f} times as long, {memory_factor:.2f} times the memory.", flush=True)
    return time_factor <= 12 and memory_factor <= 1.5


def real_pods_per_second(scratch: Path, workload: Workload) -> float:
    """Times kube-scheduler on the workload's cluster, with as many pending pods as there are nodes."""
    workload._replace(pods=workload.nodes).write(scratch)
    run = time_or_exit(sys.executable, ROOT / "bench/throughput.py", scratch / "cluster.json", scratch / "pods.json",
                       f"--percentage={workload.percentage_to_score()}")
    return float(json.loads(run.output)["bound_per_second"])


def time_against_yardsticks(podsim: Path, scratch: Path, rounds: int) -> None:
    missing = [program for program in ("kube-scheduler", "kube-apiserver", "etcd") if not shutil.which(program)]
    if missing:
        print(f"\nkube-scheduler is not timed, because the path lacks {', '.join(missing)}.")
    print("\n| Workload | × floor | MiB | podsim, pods/s | kube-scheduler, pods/s | Times faster |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, workload in YARDSTICKS.items():
        result = time_against_floor(podsim, workload, rounds)
        if result.completed != workload.pods:
            sys.exit(f"{name}: only {result.completed} of {workload.pods} pods completed")
        beside = " | "
        if not missing and workload.kind != "overload":  # The real scheduler is timed only on pods that all fit.
            real = real_pods_per_second(scratch, workload)
            beside = f"{real:.0f} | {result.pods_per_second / real:,.0f}"
        print(f"| `{name}` | {result.floors:.2f} | {result.mebibytes:.0f} | {result.pods_per_second:,.0f} | {beside} |",
              flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--podsim", type=Path, default=ROOT / "build/podsim")
    parser.add_argument("--rounds", type=int, default=3, help="the workloads are timed in turn this often")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        scales = time_own_workloads(arguments.podsim, Path(scratch), arguments.rounds)
        time_against_yardsticks(arguments.podsim, Path(scratch), arguments.rounds)
    return 0 if scales else 1


if __name__ == "__main__":
    sys.exit(main())
