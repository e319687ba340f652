#!/usr/bin/env python3
"""Time `podsim run` against floor.c on one workload, in turn, and print the median ratio of wall times."""

import argparse
import json
import sqlite3
import statistics
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from timing import build_floor, time_or_exit, write_workload
from workload import KINDS, NODES, PODS


class Workload(NamedTuple):
    kind: str
    all_nodes: bool = False
    nodes: int = NODES
    pods: int = PODS
    seed: int = 1

    def percentage_to_score(self) -> int:
        """The value for percentageOfNodesToScore. Zero leaves the choice to the scheduler."""
        return 100 if self.all_nodes else 0

    def write(self, folder: Path) -> None:
        write_workload(self.kind, folder, f"--nodes={self.nodes}", f"--pods={self.pods}", f"--seed={self.seed}")


class Result(NamedTuple):
    floors: float
    pods_per_second: float
    mebibytes: float
    completed: int


def time_against_floor(podsim: Path, workload: Workload, rounds: int) -> Result:
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        workload.write(work)
        floor = build_floor(work)
        config = {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration",
                  "percentageOfNodesToScore": workload.percentage_to_score()}
        (work / "config.json").write_text(json.dumps(config))
        inputs = [f"--cluster={work}/cluster.json", f"--trace={work}/trace.csv", f"--config={work}/config.json"]
        figures = []
        for i in range(rounds):
            least = time_or_exit(floor, work / "trace.csv", work / f"floor-{i}.db")
            run = time_or_exit(podsim, "run", *inputs, "-o", work / f"podsim-{i}.db")
            figures.append((run.wall_seconds / least.wall_seconds, run.wall_seconds, run.mebibytes))
        with closing(sqlite3.connect(work / "podsim-0.db")) as db:
            completed = db.execute("SELECT count(*) FROM pods WHERE outcome = 'completed'").fetchone()[0]
    floors, seconds, mebibytes = (statistics.median(column) for column in zip(*figures))
    return Result(floors, workload.pods / seconds, mebibytes, completed)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("podsim", type=Path)
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("--nodes", type=int, default=NODES)
    parser.add_argument("--pods", type=int, default=PODS)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--all-nodes", action="store_true", help="score every node, and not a sample of them")
    parser.add_argument("--at-most", type=float, help="exit 1 if the ratio is above this")
    args = parser.parse_args()
    workload = Workload(args.kind, args.all_nodes, args.nodes, args.pods, args.seed)
    result = time_against_floor(args.podsim, workload, args.rounds)
    print(f"{args.kind}: {result.floors:.2f} x floor, {result.pods_per_second:,.0f} pods/s, "
          f"{result.mebibytes:.0f} MiB, {result.completed} of {args.pods} pods completed")
    return 0 if result.completed == args.pods and (args.at_most is None or result.floors <= args.at_most) else 1


if __name__ == "__main__":
    sys.exit(main())
