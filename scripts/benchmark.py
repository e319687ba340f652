#!/usr/bin/env python3
"""Times podsim on the workloads of bench/, and prints the tables of docs/performance.md.

Exits 1 if ten times the pods take over 12 times as long or 1.5 times the memory.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
PLAIN, COMBINED = ROOT / "bench/plain.yaml", ROOT / "bench/combined.yaml"
YARDSTICKS = ("plain", "plain --all-nodes", "distinct --all-nodes", "constrained", "overload --nodes 500 --pods 500000")


class Figures(NamedTuple):
    pods: float
    seconds: float
    mebibytes: float

    def cells(self) -> str:
        return f"{self.pods:,.0f} | {self.seconds:.1f} | {self.pods / self.seconds:,.0f} | {self.mebibytes:.0f}"


def output_of(*words: str | Path) -> str:
    return subprocess.run(words, check=True, text=True, stdout=subprocess.PIPE).stdout


def prepare(podsim: Path, trace: Path, scenario: Path, *settings: str) -> list[str | Path]:
    """The workload goes to a file first, so that reading it is timed too."""
    flags = [f"--set={setting}" for setting in settings]
    output_of(podsim, "generate", scenario, *flags, "-o", trace)
    return [podsim, "run", scenario, *flags, "--set=workload={generate: null}", "--trace", trace, "--json"]


def measure(command: list[str | Path]) -> Figures:
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as printed:
        began = time.perf_counter()
        process = subprocess.Popen([*command, "-o", f"{scratch}/results.db"], stdout=printed, stderr=subprocess.DEVNULL)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        if process.returncode:
            sys.exit(f"failed: {' '.join(map(str, command))}")
        printed.seek(0)
        return Figures(json.load(printed)["metrics"]["pods_submitted"], seconds, usage.ru_maxrss / 1024)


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


def real_pods_per_second(shared: Path, scratch: Path, kind: str, percentage: int) -> float:
    output_of(sys.executable, shared / "bench/workload.py", kind, scratch, "--pods=5000")
    result = output_of(sys.executable, shared / "conformance/throughput.py", scratch / "cluster.json",
                       scratch / "pods.json", f"--percentage={percentage}")
    return float(json.loads(result)["bound_per_second"])


def time_against_yardsticks(podsim: Path, shared: Path, scratch: Path, rounds: int) -> None:
    print("\n| Workload | × floor | MiB | podsim, pods/s | kube-scheduler, pods/s | Times faster |")
    print("|---|--:|--:|--:|--:|--:|")
    for workload in YARDSTICKS:
        kind, *flags = workload.split()
        words = output_of(sys.executable, shared / "bench/ratio.py", podsim, kind, *flags, f"--rounds={rounds}").split()
        ratio, rate, mebibytes = words[1], words[4], words[6]
        beside = " | "
        if kind != "overload":  # The real scheduler is timed only on pods that all fit.
            real = real_pods_per_second(shared, scratch, kind, 100 if "--all-nodes" in flags else 0)
            beside = f"{real:.0f} | {float(rate.replace(',', '')) / real:,.0f}"
        print(f"| `{workload}` | {ratio} | {mebibytes} | {rate} | {beside} |", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--podsim", type=Path, default=ROOT / "build/podsim")
    parser.add_argument("--rounds", type=int, default=3, help="the workloads are timed in turn this often")
    parser.add_argument("--shared", type=Path, help="also time the floor and kube-scheduler, with this folder's tools")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        scales = time_own_workloads(arguments.podsim, Path(scratch), arguments.rounds)
        if arguments.shared:
            time_against_yardsticks(arguments.podsim, arguments.shared, Path(scratch), arguments.rounds)
    return 0 if scales else 1


if __name__ == "__main__":
    sys.exit(main())
