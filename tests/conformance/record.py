#!/usr/bin/env python3
"""Ask the real kube-scheduler about generated worlds and store its answers."""

from __future__ import annotations

import argparse
import functools
import gzip
import json
import queue
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any, Iterator

from controlplane import ControlPlane, Obj, location
from worlds import FAMILIES, World
from worlds_devices import DeviceWorld


def key(ref: Obj) -> str:
    return f"{ref.get('namespace', 'default')}/{ref['name']}"


def allocated(claim: Obj) -> list[str]:
    results = claim.get("status", {}).get("allocation", {}).get("devices", {}).get("results", [])
    return [result["device"] for result in results]


@functools.cache
def gates() -> list[str]:
    """Synchronous preemption picks the same victims, and has evicted them all by the time it reports."""
    usage = subprocess.run(["kube-scheduler", "--help"], capture_output=True, text=True, check=True).stdout
    gate = "SchedulerAsyncPreemption"  # unknown before 1.32
    return [f"--feature-gates={gate}=false"] if gate in usage else []


class Scheduler:
    """A kube-scheduler whose most verbose log is read as its answers."""

    def __init__(self, plane: ControlPlane, config: Obj) -> None:
        self.plane = plane
        self.process = plane.scheduler(config, "-v=10", "--logging-format=json", *gates(), output=subprocess.PIPE)
        self.lines: queue.Queue[bytes] = queue.Queue()
        threading.Thread(target=self._pump, daemon=True).start()
        self.wait_for("Handlers synced")

    def _pump(self) -> None:
        assert self.process.stdout
        for line in self.process.stdout:
            self.lines.put(line)
        self.lines.put(b"")

    def log(self) -> Iterator[Obj]:
        last = b""
        while line := self.lines.get(timeout=60):
            last = line
            if line.startswith(b"{"):
                yield json.loads(line)
        raise ChildProcessError(last.decode()[:400])

    def wait_for(self, message: str, pod: Obj | None = None) -> None:
        for entry in self.log():
            if entry["msg"] == message and (pod is None or key(entry["pod"]) == key(pod["metadata"])):
                return

    def remove(self, pod: Obj, bound: bool) -> None:
        self.plane.delete(pod)
        self.wait_for(f"Delete event for {'' if bound else 'un'}scheduled pod", pod)

    def release(self, claims: list[Obj]) -> dict[str, list[str]]:
        """Undo what binding did to a pod's claims, and tell which devices the unallocated ones were given."""
        devices = {}
        for claim in claims:
            given = [] if allocated(claim) else allocated(self.plane.call("GET", location(claim)))
            status = claim.get("status", {"allocation": None, "reservedFor": None})
            self.plane.call("PATCH", location(claim) + "/status", {"status": status})
            for _ in given:
                self.wait_for("Observed device deallocation")
            if given:
                self.plane.call("PATCH", location(claim), {"metadata": {"finalizers": None}})
                devices[claim["metadata"]["name"]] = given
        return devices

    def ask(self, probe: Obj, running: dict[str, Obj], claims: list[Obj]) -> Obj:
        """One scheduling attempt; the cluster is put back as it was."""
        self.plane.create(probe)
        scores: dict[str, dict[str, int]] = {}
        for entry in self.log():
            if "pod" not in entry or key(entry["pod"]) != key(probe["metadata"]):
                continue
            if entry["msg"] == "Plugin scored node for pod":
                scores.setdefault(entry["node"], {})[entry["plugin"]] = entry["score"]
            elif entry["msg"] == "Calculated node's final score for pod":
                scores.setdefault(entry["node"], {})  # feasible, though every score plugin may have skipped
            elif entry["msg"] == "AssumePodVolumes" and any(
                v["name"].startswith("late-") for v in probe["spec"].get("volumes", [])
            ):
                self.stop()  # binding would wait for a volume controller
                self.plane.delete(probe)
                return {"result": "scheduled", "node": entry["node"]["name"], "scores": scores}
            elif entry["msg"] == "Add event for scheduled pod":
                node = self.plane.call("GET", location(probe))["spec"]["nodeName"]
                self.remove(probe, bound=True)
                devices = {"devices": {node: self.release(claims)}} if claims else {}
                return {"result": "scheduled", "node": node, "scores": scores, **devices}
            elif entry["msg"] == "Unable to schedule pod; no fit; waiting":
                return self._after_failure(probe, entry["err"], running)
            elif entry["msg"] == "Error scheduling pod; retrying":
                self.remove(probe, bound=False)
                return {"result": "error", "message": entry["err"]}
        raise AssertionError("unreachable")

    def _after_failure(self, probe: Obj, message: str, running: dict[str, Obj]) -> Obj:
        self.wait_for("Update event for unscheduled pod", probe)
        nominated = self.plane.call("GET", location(probe))["status"].get("nominatedNodeName")
        self.remove(probe, bound=False)
        if not nominated:
            return {"result": "unschedulable", "message": message}
        pods = self.plane.call("GET", f"/api/v1/pods?fieldSelector=spec.nodeName={nominated}")["items"]
        victims = sorted(key(p["metadata"]) for p in pods if "deletionTimestamp" in p["metadata"])
        for victim in victims:
            self.remove(running[victim], bound=True)
            self.plane.create(running[victim])
            self.wait_for("Update event for scheduled pod", running[victim])
        return {"result": "preempts", "message": message, "nominated": nominated, "victims": victims}

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()


def claims_of(pod: Obj, objects: list[Obj]) -> list[Obj]:
    names = {key({**pod["metadata"], "name": c["resourceClaimName"]}) for c in pod["spec"].get("resourceClaims", [])}
    return [o for o in objects if o["kind"] == "ResourceClaim" and key(o["metadata"]) in names]


def record(plane: ControlPlane, family: str, seed: int) -> dict[str, Any]:
    world = DeviceWorld(seed) if family == "devices" else World(family, seed)
    created = [o for o in world.objects if o["kind"] != "Namespace"]
    running = {key(o["metadata"]): o for o in created if o["kind"] == "Pod"}
    for obj in created:
        plane.create(obj)
    try:
        scheduler = Scheduler(plane, world.config)
        answers = [scheduler.ask(probe, running, claims_of(probe, created)) for probe in world.probes]
        scheduler.stop()
    finally:
        for obj in reversed(created):
            plane.delete(obj)
    return {
        "name": f"{family}-{seed}",
        "config": world.config,
        "objects": world.objects,
        "probes": world.probes,
        "answers": answers,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="folder for FAMILY.jsonl.gz")
    parser.add_argument("--family", action="append", choices=[*FAMILIES, "devices"], help="default: all but devices")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--worlds", type=int, default=40, help="per family")
    parser.add_argument(
        "--kubernetes", metavar="X.Y", help="label the worlds with this version; the programs still come from PATH"
    )
    args = parser.parse_args()
    label = {"kubernetes": args.kubernetes} if args.kubernetes else {}
    args.out.mkdir(parents=True, exist_ok=True)
    with ControlPlane() as plane:
        for obj in World("resources", 0).objects:
            if obj["kind"] == "Namespace":
                plane.create(obj)
        for family in args.family or FAMILIES:
            with gzip.GzipFile(args.out / f"{family}.jsonl.gz", "wb", mtime=0) as out:
                for seed in range(args.first_seed, args.first_seed + args.worlds):
                    try:
                        out.write(json.dumps({**label, **record(plane, family, seed)}).encode() + b"\n")
                    except ChildProcessError as refusal:
                        print(f"{family}-{seed}: configuration refused: {refusal}", file=sys.stderr)
            print(family, "done", flush=True)


if __name__ == "__main__":
    main()
