#!/usr/bin/env python3
"""Records the audit log of a real API server and scheduler while pods are resized, edited and deleted in bulk.

It takes a minute. The log has every stage, and failed requests and dry runs too. etcd, kube-apiserver and
kube-scheduler, of 1.33 or later, are taken from PATH. This script plays the kubelet.
"""

from __future__ import annotations

import argparse
import gzip
import json
import tempfile
import time
from pathlib import Path

from controlplane import ControlPlane, Obj

PODS = "/api/v1/namespaces/default/pods"
TYPES = {"strategic": "strategic-merge-patch+json", "merge": "merge-patch+json", "json": "json-patch+json",
         "apply": "apply-patch+yaml"}
POLICY = {"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitManagedFields": True, "rules": [
    {"level": "RequestResponse", "resources": [{"group": "", "resources": ["pods", "pods/*", "nodes", "nodes/*"]}]}]}


def container(cpu: int) -> Obj:
    return {"name": "c", "image": "app:1", "resources": {"requests": {"cpu": str(cpu)}}}


def pod(name: str, cpu: int, on: str, **spec: object) -> Obj:
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": {"app": name}},
            "spec": {"containers": [container(cpu)], "nodeSelector": {"kubernetes.io/hostname": on}, **spec}}


class Story:
    """Each part has a node of 4 CPUs to itself, and every step leaves the scheduler time to act."""

    def __init__(self, plane: ControlPlane) -> None:
        self.plane = plane

    def send(self, method: str, path: str, body: object = None, kind: str = "", fails: bool = False) -> None:
        connection = self.plane.connect()
        headers = {**self.plane.headers(), **({"Content-Type": "application/" + TYPES[kind]} if kind else {})}
        connection.request(method, path, None if body is None else json.dumps(body), headers)
        response = connection.getresponse()
        if (response.status >= 300) != fails:
            raise RuntimeError(f"{method} {path}: {response.status} {response.read()[:600]!r}")
        connection.close()
        time.sleep(0.7)

    def add_node(self, name: str, **spec: object) -> None:
        size = {"cpu": "4", "memory": "8Gi", "pods": "110"}
        self.send("POST", "/api/v1/nodes", {
            "apiVersion": "v1", "kind": "Node", "spec": spec, "status": {"capacity": size, "allocatable": size},
            "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name}}})

    def report(self, name: str, cpu: int) -> None:
        status = {**container(cpu), "imageID": "", "ready": True, "restartCount": 0, "state": {"running": {}},
                  "allocatedResources": {"cpu": str(cpu)}}
        self.send("PATCH", f"{PODS}/{name}/status", {"status": {"phase": "Running", "containerStatuses": [status]}},
                  "strategic")

    def resize(self, kind: str) -> None:
        """The pod grows, which keeps another out, and lets it in once it has shrunk again."""
        self.send("POST", PODS, pod(kind, 1, kind))
        self.report(kind, 1)
        for cpu in 3, 1:
            operation = {"op": "replace", "path": "/spec/containers/0/resources/requests/cpu", "value": str(cpu)}
            bodies = {"json": [operation], "apply": pod(kind, cpu, kind)}
            self.send("PATCH", f"{PODS}/{kind}/resize?fieldManager=story" + "&force=true" * (kind == "apply"),
                      bodies.get(kind, {"spec": {"containers": [container(cpu)]}}), kind)
            if cpu == 3:
                self.send("POST", PODS, pod(f"after-{kind}", 2, kind))
                self.send("PATCH", f"{PODS}/{kind}/resize?dryRun=All", {"spec": {"containers": [container(2)]}},
                          "strategic")
            self.report(kind, cpu)

    def edit(self) -> None:
        self.send("POST", PODS, pod("gated", 1, "edits", schedulingGates=[{"name": "one"}, {"name": "two"}]))
        self.send("PATCH", PODS + "/gated", [{"op": "remove", "path": "/spec/schedulingGates/1"}], "json")
        self.send("PATCH", PODS + "/gated", {"spec": {"schedulingGates": [{"name": "one", "$patch": "delete"}]}},
                  "strategic")
        self.send("PATCH", PODS + "/gated", {"spec": {"nodeSelector": None}}, "merge", fails=True)
        tolerant = {"key": "special", "operator": "Exists"}
        self.send("PATCH", PODS + "/gated", [{"op": "add", "path": "/spec/tolerations/-", "value": tolerant}], "json")
        term = {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"role": "leader"}}}
        self.send("POST", PODS, pod("follower", 1, "edits", tolerations=[tolerant], affinity={
            "podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}))
        time.sleep(1)
        self.send("PATCH", PODS + "/gated", {"metadata": {"labels": {"role": "leader"}}}, "merge")

    def delete_in_bulk(self) -> None:
        self.send("POST", PODS + "?dryRun=All", pod("dry", 4, "bulk"))
        for name in "holder", "stuck", "heir":
            self.send("POST", PODS, pod(name, 3, "bulk"))
        self.send("POST", PODS, pod("holder", 1, "bulk"), fails=True)
        self.send("DELETE", PODS + "?labelSelector=app+in+(stuck,nobody)")
        self.send("DELETE", PODS + "?fieldSelector=spec.nodeName%3Dbulk")
        self.send("DELETE", PODS + "/holder?gracePeriodSeconds=0")
        self.send("DELETE", "/api/v1/nodes?labelSelector=kubernetes.io/hostname%3Dspare")
        self.send("POST", PODS, pod("homeless", 1, "spare"))

    def play(self) -> None:
        for name in *TYPES, "bulk", "spare":
            self.add_node(name)
        self.add_node("edits", taints=[{"key": "special", "effect": "NoSchedule"}])
        for kind in TYPES:
            self.resize(kind)
        self.edit()
        self.delete_in_bulk()
        time.sleep(2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="where the gzipped log goes")
    output = parser.parse_args().output
    with tempfile.TemporaryDirectory() as folder:
        policy, log = Path(folder, "policy.json"), Path(folder, "audit.log")
        policy.write_text(json.dumps(POLICY))
        with ControlPlane([f"--audit-policy-file={policy}", f"--audit-log-path={log}"]) as plane:
            plane.scheduler({"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration"})
            time.sleep(5)
            Story(plane).play()
        output.write_bytes(gzip.compress(log.read_bytes(), mtime=0))


if __name__ == "__main__":
    main()
