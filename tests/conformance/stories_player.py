"""Play a cluster and a native trace against the real kube-scheduler, on the wall clock, acting as the kubelets."""

from __future__ import annotations

import contextlib
import heapq
import itertools
import json
import queue
import threading
import time
from functools import partial
from typing import Callable

from controlplane import ApiError, ControlPlane, Obj, location
from timeline import now
from worlds import HOST, ZONE, resource

DEFAULTS = {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration"}
PODS = "/api/v1/namespaces/default/pods"


def node(row: Obj) -> Obj:
    room = {"cpu": str(row["cpu"]), "memory": row["memory"], "pods": "110"}
    labels = {HOST: row["name"], ZONE: row["zone"]}
    return resource(
        "v1", "Node", row["name"], metadata={"labels": labels}, status={"capacity": room, "allocatable": room}
    )


class Plane(ControlPlane):
    def call(self, method: str, path: str, body: Obj | None = None) -> Obj:
        try:
            return super().call(method, path, body)
        except OSError:  # the API server closes a connection that was idle for 90 s
            return super().call(method, path, body)


class Player:
    """Plays a story once.

    It needs the control plane to itself: any pod that leaves wakes waiting pods, whatever their namespace or profile.
    """

    def __init__(self, plane: Plane, cluster: list[Obj], trace: list[Obj]) -> None:
        self.plane, self.cluster, self.trace = plane, cluster, trace
        self.templates = {o["metadata"]["name"]: o["template"] for o in cluster if o["kind"] == "PodTemplate"}
        self.arrivals = {row["name"]: row for row in trace if row["event"] == "pod"}
        self.lives: dict[str, list[Obj]] = {name: [] for name in self.arrivals}
        self.agenda: list[tuple[float, int, Callable[[], object]]] = []
        self.changes: queue.Queue[Obj] = queue.Queue()
        self.sequence = itertools.count()
        self.start = 0.0

    def play(self, until: int) -> list[Obj]:
        """The rows of podsim's `pods` table. The control plane is left ready for another run."""
        for obj in self.cluster:
            self.plane.create(obj)
        scheduler = self.plane.scheduler(DEFAULTS, "-v=3")
        while "Handlers synced" not in (log := (self.plane.dir / "kube-scheduler.log").read_text()):
            if scheduler.poll() is not None:
                raise ChildProcessError(log[-400:])
            time.sleep(0.2)
        threading.Thread(target=self._watch, args=(until + 2,), daemon=True).start()
        self.start = time.monotonic() + 1
        for row in self.trace:
            self._at(row["time"], partial(self._apply, row))
        self._at(until, lambda: None)
        while self._clock() < until:
            try:
                self._observe(self.changes.get(timeout=max(0, self.agenda[0][0] - self._clock())))
            except queue.Empty:
                heapq.heappop(self.agenda)[2]()
        scheduler.kill()
        scheduler.wait()
        self.plane.call("DELETE", PODS, {"gracePeriodSeconds": 0})
        for obj in self.cluster + [node(row) for row in self.trace if row["event"] == "node-join"]:
            self.plane.delete(obj)
        return [life for lives in self.lives.values() for life in lives]

    def _clock(self) -> float:
        return time.monotonic() - self.start

    def _at(self, when: float, act: Callable[[], object]) -> None:
        heapq.heappush(self.agenda, (when, next(self.sequence), act))

    def _watch(self, seconds: int) -> None:
        with contextlib.closing(self.plane.connect()) as connection, contextlib.suppress(OSError):
            connection.request(
                "GET", f"{PODS}?watch=1&resourceVersion=0&timeoutSeconds={seconds}", headers=self.plane.headers()
            )
            for line in connection.getresponse():
                self.changes.put(json.loads(line))

    def _apply(self, row: Obj) -> None:
        name, event = row["name"], row["event"]
        if event == "pod":
            self.lives[name].append(
                {
                    "name": name,
                    "attempt": len(self.lives[name]) + 1,
                    "node": None,
                    "bound_s": None,
                    "outcome": "pending",
                }
            )
            self.plane.create(resource("v1", "Pod", name, "default", **self.templates[row["template"]]))
        elif event == "pod-delete":
            self.lives[name][-1]["outcome"] = "deleted"
            self.plane.call("DELETE", f"{PODS}/{name}")
        elif event == "node-join":
            self.plane.create(node(row))
        else:
            cordoned = {"node-cordon": True, "node-uncordon": False}[event]
            self.plane.call("PATCH", f"/api/v1/nodes/{name}", {"spec": {"unschedulable": cordoned}})

    def _observe(self, change: Obj) -> None:
        if change["type"] == "ERROR":
            raise ApiError(change["object"]["code"], change["object"]["message"])
        pod, clock = change["object"], self._clock()
        arrival, life = self.arrivals[pod["metadata"]["name"]], self.lives[pod["metadata"]["name"]][-1]
        if life["outcome"] == "pending" and "nodeName" in pod["spec"]:
            life.update(node=pod["spec"]["nodeName"], bound_s=round(clock, 1), outcome="running")
            self._report(pod, phase="Running", startTime=now())
            if "duration" in arrival:
                self._at(clock + arrival["duration"], partial(self._finish, pod, life))
        if life["outcome"] == "running" and "deletionTimestamp" in pod["metadata"]:
            life["outcome"] = "preempted"  # nobody else deletes pods
        if change["type"] == "DELETED":
            if life["outcome"] == "preempted":
                self._apply(arrival)
        elif grace := pod["metadata"].get("deletionGracePeriodSeconds"):
            self._at(clock + grace, partial(self._remove, pod))

    def _report(self, pod: Obj, **status: str) -> None:
        with contextlib.suppress(ApiError):  # the pod went away meanwhile
            self.plane.call("PATCH", location(pod) + "/status", {"status": status})

    def _finish(self, pod: Obj, life: Obj) -> None:
        if life["outcome"] == "running":
            life["outcome"] = "completed"
            self._report(pod, phase="Succeeded")

    def _remove(self, pod: Obj) -> None:
        with contextlib.suppress(ApiError):  # gone already, and the name may belong to its next life
            self.plane.call(
                "DELETE", location(pod), {"gracePeriodSeconds": 0, "preconditions": {"uid": pod["metadata"]["uid"]}}
            )
