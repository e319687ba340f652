#!/usr/bin/env python3
"""Compare `podsim run` with what the real kube-scheduler did over time, or record more such stories.

A story is a JSON file named KIND-NAME.json. It has `about` (one sentence), `until` (seconds), `nodes` (each with
`name`, `cpu` and `zone`) and `events` (each with `time`, `event` and `name`). Recording adds `pods`: each life of
each pod, with the node and the time at which the real scheduler bound it. A story of another version than
1.34 names it in `kubernetes`, and is recorded with that version's programs on the path. These are the events:

  pod        takes `cpu`, and optionally `duration`, `priority`, `preempts` (false means never), `grace`, `port` (a
             host port), `zone` (a node selector), `app` (its label, by default its name), `skew` (a hard spread over
             zones), `near` and `apart` (lists of apps, for required affinity and anti-affinity by zone), and `spec`
             (any other fields of the pod)
  node-join  takes `cpu` and `zone`
  pod-delete, node-cordon and node-uncordon take nothing more

Keep events at least 3 s apart, leave no score or victim to a tie, and let no pod be terminating at `until`. Binding
times must agree within 1.5 s, or within the story's `tolerance_s`.
"""

from __future__ import annotations

import argparse
import contextlib
import csv
import json
import queue
import sqlite3
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from controlplane import Obj
from stories_player import Plane, Player, node
from worlds import ZONE, resource

COLUMNS = ["time", "event", "name", "cpu", "memory", "zone", "duration", "template"]
TOLERANCE_S = 1.5  # the real control plane needs a moment for each step; a story's events are at least 3 s apart


def sized(thing: Obj) -> Obj:
    return {**thing, "memory": f"{thing['cpu']}Gi"}


def priority_class(pod: Obj) -> Obj:
    value, preempts = pod.get("priority", 0), pod.get("preempts", True)
    policy = "PreemptLowerPriority" if preempts else "Never"
    return resource(
        "scheduling.k8s.io/v1",
        "PriorityClass",
        f"p{value}{'' if preempts else '-never'}",
        value=value,
        preemptionPolicy=policy,
    )


def pod_template(pod: Obj) -> Obj:
    def term(app: str) -> Obj:
        return {"topologyKey": ZONE, "labelSelector": {"matchLabels": {"app": app}}}

    app = pod.get("app", pod["name"])
    container: Obj = {
        "name": "main",
        "image": "pause:3",
        "resources": {"requests": {"cpu": str(pod["cpu"]), "memory": sized(pod)["memory"]}},
    }
    spec: Obj = {"containers": [container], "priorityClassName": priority_class(pod)["metadata"]["name"]}
    if "port" in pod:
        container["ports"] = [{"containerPort": pod["port"], "hostPort": pod["port"]}]
    if "grace" in pod:
        spec["terminationGracePeriodSeconds"] = pod["grace"]
    if "zone" in pod:
        spec["nodeSelector"] = {ZONE: pod["zone"]}
    if "skew" in pod:
        spec["topologySpreadConstraints"] = [
            {"maxSkew": pod["skew"], "whenUnsatisfiable": "DoNotSchedule", **term(app)}
        ]
    for word, kind in (("near", "podAffinity"), ("apart", "podAntiAffinity")):
        if word in pod:
            spec.setdefault("affinity", {})[kind] = {
                "requiredDuringSchedulingIgnoredDuringExecution": [term(a) for a in pod[word]]
            }
    template = {"metadata": {"labels": {"app": app}}, "spec": {**spec, **pod.get("spec", {})}}
    return resource("v1", "PodTemplate", pod["name"], "default", template=template)


def inputs(story: Obj) -> tuple[list[Obj], list[Obj]]:
    """The cluster's objects and the trace's rows, the same for podsim and for the real scheduler."""
    pods = [e for e in story["events"] if e["event"] == "pod"]
    classes = {c["metadata"]["name"]: c for c in map(priority_class, pods)}
    trace = []
    for event in story["events"]:
        if event["event"] == "pod":
            trace.append(
                {k: event[k] for k in ("time", "event", "name", "duration") if k in event} | {"template": event["name"]}
            )
        else:
            trace.append(sized(event) if event["event"] == "node-join" else event)
    return [*classes.values(), *(node(sized(n)) for n in story["nodes"]), *map(pod_template, pods)], trace


def differences(story: Obj, real: list[Obj], ours: list[Obj]) -> list[str]:
    def words(life: Obj | None) -> str:
        if life is None:
            return "no such life"
        return f"{life['outcome']}, " + (
            f"bound to {life['node']} at {life['bound_s']} s" if life["node"] else "never bound"
        )

    def same(a: Obj | None, b: Obj | None) -> bool:
        if a is None or b is None or (a["outcome"], a["node"]) != (b["outcome"], b["node"] or None):
            return False
        return not a["node"] or (
            b["bound_s"] is not None and abs(a["bound_s"] - b["bound_s"]) <= story.get("tolerance_s", TOLERANCE_S)
        )

    want, got = ({(life["name"], life["attempt"]): life for life in lives} for lives in (real, ours))
    found = [
        f"{k[0]} (life {k[1]}): {words(got.get(k))}; real: {words(want.get(k))}"
        for k in want | got
        if not same(want.get(k), got.get(k))
    ]
    return found + ["a life has several rows"] * (len(got) < len(ours))


def simulate(podsim: str, story: Obj, folder: Path) -> list[Obj]:
    folder.mkdir(parents=True, exist_ok=True)
    cluster_file, trace_file, database = folder / "cluster.json", folder / "trace.csv", folder / "results.db"
    cluster, trace = inputs(story)
    cluster_file.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": cluster}, indent=1))
    with trace_file.open("w") as out:
        writer = csv.DictWriter(out, COLUMNS, lineterminator="\n")
        writer.writeheader()
        writer.writerows(trace)
    database.unlink(missing_ok=True)
    argv = [
        podsim,
        "run",
        "--cluster",
        str(cluster_file),
        "--trace",
        str(trace_file),
        "--until",
        f"{story['until']}s",
        "-o",
        str(database),
        *(["--kubernetes", story["kubernetes"]] if "kubernetes" in story else []),
    ]
    run = subprocess.run(argv, capture_output=True, text=True, timeout=60)
    if run.returncode != 0:
        raise ChildProcessError(f"exit {run.returncode}: {run.stderr.strip()[:200]}")
    with contextlib.closing(sqlite3.connect(database)) as db:
        db.row_factory = sqlite3.Row
        return [dict(row) for row in db.execute("SELECT name, attempt, node, bound_s, outcome FROM pods")]


def check(args: argparse.Namespace) -> int:
    passed = failed = 0
    with tempfile.TemporaryDirectory() as scratch:
        for path in sorted(args.stories.glob("*.json")):
            if args.only not in ("", path.stem, path.stem.split("-")[0]):
                continue
            story = json.loads(path.read_text())
            try:
                found = differences(
                    story, story["pods"], simulate(args.podsim, story, (args.keep or Path(scratch)) / path.stem)
                )
            except (OSError, sqlite3.Error, subprocess.TimeoutExpired) as error:
                found = [str(error)]
            if found:
                print(f"{path.stem}: {story['about']}", *found[: None if args.only else 3], sep="\n  ")
            passed, failed = passed + (not found), failed + bool(found)
    print(f"{passed} passed, {failed} failed")
    return 0 if passed and not failed else 1


def layout(story: Obj) -> str:
    """JSON with one node, event or life to a line."""

    def value(v: object) -> str:
        return (
            "[\n" + ",\n".join(f"    {json.dumps(item)}" for item in v) + "\n  ]"
            if isinstance(v, list) and v
            else json.dumps(v)
        )

    return "{\n" + ",\n".join(f'  "{k}": {value(v)}' for k, v in story.items()) + "\n}\n"


def record(args: argparse.Namespace) -> int:
    stories = {path.name: json.loads(path.read_text()) for path in args.story}
    release = subprocess.run(["kube-scheduler", "--version"], capture_output=True, text=True, check=True).stdout
    for name, story in stories.items():
        if f"v{story.get('kubernetes', '1.34')}." not in release:
            sys.exit(f"{name} is not a story of the kube-scheduler on the path, which is {release.strip()}")
    idle: queue.Queue[Plane] = queue.Queue()

    def play(story: Obj) -> list[Obj]:
        plane = idle.get()
        try:
            return Player(plane, *inputs(story)).play(story["until"])
        finally:
            idle.put(plane)

    args.out.mkdir(parents=True, exist_ok=True)
    dropped = 0
    with contextlib.ExitStack() as stack:
        for _ in range(min(args.planes, len(stories) * args.runs)):
            idle.put(stack.enter_context(Plane()))
        pool = ThreadPoolExecutor(idle.qsize())
        stack.callback(pool.shutdown, wait=False, cancel_futures=True)
        plays = {name: [pool.submit(play, story) for _ in range(args.runs)] for name, story in stories.items()}
        for name, story in stories.items():
            runs = sorted(
                (p.result() for p in plays[name]), key=lambda lives: sum(life["bound_s"] or 0 for life in lives)
            )
            if found := [d for other in runs[1:] for d in differences(story, runs[0], other)]:
                print(f"{name}: dropped, because its runs disagree", *found, sep="\n  ", flush=True)
                dropped += 1
            else:
                (args.out / name).write_text(layout({**story, "pods": runs[0]}))  # the run with the least lag
    print(f"{len(stories) - dropped} recorded, {dropped} dropped")
    return 1 if dropped else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    checking = commands.add_parser("check", help="run podsim on each story and compare its pods table")
    checking.add_argument("podsim", help="the program to check")
    checking.add_argument("--stories", type=Path, required=True, help="folder of recorded stories")
    checking.add_argument("--only", default="", help="a kind such as wake, or one story such as wake-uncordon")
    checking.add_argument("--keep", type=Path, help="leave each story's cluster, trace and database in this folder")
    recording = commands.add_parser("record", help="play stories against the real control plane, in real time")
    recording.add_argument("out", type=Path, help="folder for the stories, with their pods filled in")
    recording.add_argument("story", type=Path, nargs="+", help="story files")
    recording.add_argument("--runs", type=int, default=3, help="runs of each story, which must all agree")
    recording.add_argument("--planes", type=int, default=6, help="control planes at once, about 400 MB each")
    args = parser.parse_args()
    return check(args) if args.command == "check" else record(args)


if __name__ == "__main__":
    sys.exit(main())
