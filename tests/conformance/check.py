#!/usr/bin/env python3
"""Compare `podsim explain --json` with the real kube-scheduler's recorded answers.

Each line of answers/FAMILY.jsonl.gz is a world: a scheduler configuration, a cluster, some pending pods (the probes)
and what the real scheduler decided about each of them. The objects are stored as they were submitted, so podsim must
apply defaulting and admission itself. Each probe is judged alone, as the first decision of a new scheduler.
"""

from __future__ import annotations

import argparse
import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

Obj = dict[str, Any]


def difference(real: Obj, ours: Obj) -> str | None:
    if ours.get("result") != real["result"]:
        return f"result {ours.get('result')!r}, real {real['result']!r} {real.get('message', '')}"
    if real["result"] == "error":  # a configuration or a device selector that fails in the cycle; the wording is free
        return None
    if real["result"] == "scheduled":
        feasible = {name: node for name, node in ours.get("nodes", {}).items() if node.get("feasible")}
        expected = set(real["scores"] or [real["node"]])  # a lone feasible node is not scored
        if set(feasible) != expected:
            here, there = sorted(set(feasible) - expected), sorted(expected - set(feasible))
            return f"feasible here only {here}, real only {there}"
        for name, scores in real["scores"].items():
            got = feasible[name].get("scores", {})
            for plugin in sorted({*scores, *got}):
                if got.get(plugin, 0) != scores.get(plugin, 0):
                    return f"{plugin} on {name}: {got.get(plugin, 0)}, real {scores.get(plugin, 0)}"
        for name, devices in real.get("devices", {}).items():
            if feasible[name].get("devices", {}) != devices:
                return f"devices on {name}: {feasible[name].get('devices', {})}, real {devices}"
        totals = {name: sum(real["scores"].get(name, {}).values()) for name in expected}
        best = sorted(name for name in totals if totals[name] == max(totals.values()))
        return None if sorted(ours.get("best", [])) == best else f"best {ours.get('best')}, real {best}"
    if ours.get("message") != real["message"]:
        return f"message {ours.get('message')!r}, real {real['message']!r}"
    if real["result"] == "preempts":
        choice = ours.get("nominated"), sorted(ours.get("victims", []))
        if choice != (real["nominated"], real["victims"]):
            return f"preempts {choice}, real {(real['nominated'], real['victims'])}"
    return None


def differences(podsim: list[str], world: Obj, folder: Path) -> list[str | None]:
    """One entry per probe: None where podsim agrees."""
    folder.mkdir(parents=True, exist_ok=True)
    files = {
        "cluster": {"apiVersion": "v1", "kind": "List", "items": world["objects"]},
        "config": world["config"],
        "pod": {"apiVersion": "v1", "kind": "List", "items": world["probes"]},
    }
    argv = [*podsim, "explain", "--json"]
    if "kubernetes" in world:
        argv += ["--kubernetes", world["kubernetes"]]
    for flag, content in files.items():
        (folder / f"{flag}.json").write_text(json.dumps(content))
        argv += [f"--{flag}", str(folder / f"{flag}.json")]
    run = subprocess.run(argv, capture_output=True, text=True, timeout=60)
    lines = run.stdout.splitlines()
    if run.returncode != 0 or len(lines) != len(world["probes"]):
        return [f"exit {run.returncode}, {len(lines)} lines: {run.stderr.strip()[:200]}"] * len(world["probes"])
    return [difference(real, json.loads(line)) for real, line in zip(world["answers"], lines)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("podsim", help="the program to check")
    parser.add_argument("--answers", type=Path, default=Path(__file__).parent / "answers")
    parser.add_argument("--only", default="", help="a family, or one world such as spread-7")
    parser.add_argument("--keep", type=Path, help="leave each world's input files in this folder")
    args = parser.parse_args()
    passed = failed = 0
    with tempfile.TemporaryDirectory() as scratch:
        for path in sorted(args.answers.glob("*.jsonl.gz")):
            family, results = path.name.split(".")[0], []
            for world in map(json.loads, gzip.open(path)):
                if args.only in ("", family, world["name"]):
                    folder = args.keep / world["name"] if args.keep else Path(scratch)
                    found = differences([args.podsim], world, folder)
                    results += [(f"{world['name']} probe-{i}", d) for i, d in enumerate(found)]
            wrong = [(name, d) for name, d in results if d]
            if results:
                print(f"{family}: {len(results) - len(wrong)} of {len(results)} agree")
            for name, d in wrong[: 12 if args.only else 3]:
                print(f"  {name}: {d}")
            passed, failed = passed + len(results) - len(wrong), failed + len(wrong)
    print(f"{passed} passed, {failed} failed")
    return 0 if passed and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
