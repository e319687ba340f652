#!/usr/bin/env python3
"""Compare `podsim run` with what real controllers and add-ons did in small cases, or record more such cases.

A case is a JSON file named ADDON-NAME.json, with these keys:

  about     what it shows, in a sentence or two
  addon     the program that runs beside the controller manager, or `none`
  objects   the Kubernetes objects of time zero. A pod's name starts with its workload's, and a Job's runs `sleep N`
  events    each has `at`, and one of `apply` (objects), `scale`, `delete`, `drain`, `cordon`, `uncordon` and `fail`
  settings  optional: keys of podsim's scenario, from which an add-on's flags are made too
  files     optional: the files that the settings name
  looks     the seconds at which the state is compared
  places    optional: `pool` or `node`, to compare where the pods are too
  seen      added by recording. For each look: the nodes by pool and type, and the bound and pending pods by workload

Put each look in a steady stretch, a few seconds from any change, and leave nothing to a tie or a race. A played
kubelet starts a pod within 1 s, stops one in 3 to 4 s, and admits every pod.
"""

from __future__ import annotations

import argparse
import json
import sqlite3
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from cases_player import state
from controlplane import Obj

HERE = Path(__file__).parent
PRESENT = "added_s <= :t AND (removed_s IS NULL OR removed_s > :t)"
# A lost pod's row ends when its deletion begins. No node recovers in a case, so the pod stays as long as its node.
PODS = f"""SELECT name, coalesce(bound_s <= :t, 0), node FROM pods
           WHERE arrived_s <= :t AND (outcome IN ('running', 'pending') OR ended_s > :t
                                      OR outcome = 'lost' AND node IN (SELECT name FROM nodes WHERE {PRESENT}))"""
NODES = f"SELECT name, pool, instance_type FROM nodes WHERE {PRESENT}"


def write_scenario(case: Obj, folder: Path) -> None:
    def listed(name: str, objects: list[Obj]) -> str:
        (folder / name).write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}, indent=1))
        return name

    folder.mkdir(parents=True, exist_ok=True)
    for name, text in case.get("files", {}).items():
        (folder / name).write_text(text if isinstance(text, str) else json.dumps(text))
    settings = case.get("settings", {})
    scenario = {
        "pods": {"startup": 1, "shutdown": 3},
        **settings,
        "until": case["looks"][-1] + 1,
        "cluster": {**settings.get("cluster", {}), "files": [listed("objects.json", case["objects"])]},
    }
    if case.get("events"):
        scenario["events"] = [
            {**event, "apply": listed(f"apply-{i}.json", event["apply"])} if "apply" in event else event
            for i, event in enumerate(case["events"])
        ]
    (folder / "scenario.json").write_text(json.dumps(scenario, indent=1))


def difference(podsim: Path, case: Obj, folder: Path, seed: int) -> str:
    """The first look at which podsim differs from the recording, or else nothing."""
    (folder / "results.db").unlink(missing_ok=True)
    argv = [str(podsim.resolve()), "run", "scenario.json", "--seed", str(seed), "-o", "results.db"]
    run = subprocess.run(argv, cwd=folder, capture_output=True, text=True, timeout=60)
    if run.returncode != 0:
        return f"exit {run.returncode}: {run.stderr.strip()[:200]}"
    with closing(sqlite3.connect(folder / "results.db")) as db:
        for time, real in zip(case["looks"], case["seen"], strict=True):
            ours = state(case, db.execute(PODS, {"t": time}), db.execute(NODES, {"t": time}).fetchall())
            if ours != real:
                return f"at {time} s on seed {seed}: {json.dumps(ours)}; real: {json.dumps(real)}"
    return ""


def check(args: argparse.Namespace) -> int:
    passed = failed = 0
    with tempfile.TemporaryDirectory() as scratch:
        for path in sorted(args.cases.glob("*.json")):
            case = json.loads(path.read_text())
            if not path.stem.startswith(args.only) or case["addon"] in args.without:
                continue
            folder = (args.keep or Path(scratch)) / path.stem
            write_scenario(case, folder)
            differences = (difference(args.podsim, case, folder, seed) for seed in range(1, args.seeds + 1))
            found = next(filter(None, differences), "")
            if found:
                print(f"{path.stem}: {case['about']}\n  {found}")
            passed, failed = passed + (not found), failed + bool(found)
    print(f"{passed} passed, {failed} failed")
    return 0 if passed and not failed else 1


def record(args: argparse.Namespace) -> int:
    def play(path: Path) -> list[Obj] | None:
        # A network namespace of its own keeps whatever the programs listen on to loopback.
        argv = ["unshare", "--net", sys.executable, "-B", str(HERE / "cases_player.py"), str(path)]
        run = subprocess.run(argv, stdout=subprocess.PIPE, text=True)
        return None if run.returncode else list(json.loads(run.stdout))

    args.out.mkdir(parents=True, exist_ok=True)
    dropped = 0
    with ThreadPoolExecutor(args.jobs) as pool:
        plays = {path: [pool.submit(play, path) for _ in range(args.runs)] for path in args.case}
        for path, futures in plays.items():
            runs = [future.result() for future in futures]
            if None in runs or any(run != runs[0] for run in runs):
                print(f"{path.stem}: dropped, because its runs failed or disagree: {json.dumps(runs)}", flush=True)
                dropped += 1
            else:
                case = {**json.loads(path.read_text()), "seen": runs[0]}
                (args.out / path.name).write_text(json.dumps(case, separators=(",", ":")) + "\n")
    print(f"{len(plays) - dropped} recorded, {dropped} dropped")
    return 1 if dropped else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    checking = commands.add_parser("check", help="run podsim on each case, and compare its state at each look")
    checking.add_argument("podsim", type=Path, help="the program to check")
    checking.add_argument("--cases", type=Path, default=HERE / "cases", help="folder of recorded cases")
    checking.add_argument("--only", default="", help="the start of the cases' names, such as none-job")
    checking.add_argument("--without", nargs="*", default=[], metavar="ADDON", help="add-ons whose cases are skipped")
    checking.add_argument("--seeds", type=int, default=5, help="a case must agree on each seed from 1 to this")
    checking.add_argument("--keep", type=Path, help="leave each case's scenario and database in this folder")
    recording = commands.add_parser("record", help="play cases against the real control plane, in real time")
    recording.add_argument("out", type=Path, help="folder for the cases, with `seen` filled in")
    recording.add_argument("case", type=Path, nargs="+", help="case files")
    recording.add_argument("--runs", type=int, default=2, help="runs of each case, which must all agree")
    recording.add_argument("--jobs", type=int, default=1, help="control planes at once")
    args = parser.parse_args()
    return check(args) if args.command == "check" else record(args)


if __name__ == "__main__":
    sys.exit(main())
