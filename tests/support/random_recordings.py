"""A random stretch in the life of a RandomCluster, as an audit log, as watches, or as Prometheus' history."""

import copy
import json

from support.random_objects import stamp
from support.recordings import lines, scrapes

LENGTH = 1200


class RandomRecording:
    def __init__(self, cluster):
        """The cluster's running pods are there at the start, and more like them come and go."""
        self.cluster, self.dice, self.changes = cluster, cluster.dice, []
        for node in cluster.nodes:
            self.follow_node(node, -9999)
        if self.dice.chance():
            self.follow_node(cluster.node("late-1"), self.dice.randint(20, 600))
        lone = cluster.pod("lone", "default", cluster.template("lone"))
        patterns = [pod for pod in [*cluster.pods, lone] if "phase" not in pod["status"]]
        for pod in patterns:
            self.follow_pod(copy.deepcopy(pod), pod["metadata"]["name"], -self.dice.randint(100, 999))
        for number in range(self.dice.randint(3, 20)):
            pod = copy.deepcopy(self.dice.choice(patterns))
            if self.owner_kind(pod) not in ("DaemonSet", "Node"):
                self.follow_pod(pod, f"{pod['metadata']['name']}-{number + 20}", self.dice.randint(1, LENGTH - 200))
        self.changes.sort(key=lambda change: change[0])

    @staticmethod
    def owner_kind(pod):
        return pod["metadata"].get("ownerReferences", [{}])[0].get("kind")

    def note(self, second, verb, body):
        if second < LENGTH:
            self.changes.append((second, verb, copy.deepcopy(body)))

    def follow_node(self, node, second):
        node = copy.deepcopy(node)
        node["metadata"].update(creationTimestamp=stamp(second), uid=node["metadata"]["name"])
        self.note(second, "create", node)
        for _ in range(self.dice.pick(0, 0, 1, 3)):
            second = max(second, 0) + self.dice.randint(30, 400)
            ready = {"type": "Ready", "status": self.dice.pick("True", "True", "Unknown"),
                     "lastTransitionTime": stamp(second)}
            node["status"]["conditions"], node["spec"]["unschedulable"] = [ready], self.dice.chance(0.3)
            node["metadata"]["labels"]["tier"] = self.dice.pick("gold", "lead")
            self.note(second, "update", node)
        if self.dice.chance(0.1):
            self.note(max(second, 0) + 200, "delete", node)

    def follow_pod(self, pod, name, second):
        dice, meta, status = self.dice, pod["metadata"], pod["status"]
        meta.pop("deletionTimestamp", None)
        meta.pop("deletionGracePeriodSeconds", None)
        meta.update(name=name, uid=f"uid-{meta['namespace']}-{name}", creationTimestamp=stamp(second))
        node = pod["spec"].pop("nodeName", None)
        status.update(phase="Pending", conditions=[])
        self.note(second, "create", pod)
        if not node and (self.owner_kind(pod) == "DaemonSet" or dice.chance(0.3)):
            return
        second += dice.randint(0, 20)
        pod["spec"]["nodeName"] = node or dice.choice(self.cluster.node_names)
        status.update(phase="Running", startTime=stamp(second),
                      conditions=[{"type": "PodScheduled", "status": "True", "lastTransitionTime": stamp(second)}])
        self.note(second, "update", pod)
        for _ in range(dice.pick(0, 0, 1, 3)):
            second = max(second, 0) + dice.randint(5, 200)
            self.edit(pod)
            self.note(second, "update", pod)
        second = max(second, 0) + dice.randint(30, 2000)
        if self.owner_kind(pod) == "Job":
            status.update(phase="Succeeded",
                          containerStatuses=[{"state": {"terminated": {"finishedAt": stamp(second)}}}])
            self.note(second, "update", pod)
            return
        reason = dice.pick("", "", "PreemptionByScheduler", "EvictionByEvictionAPI")
        if reason:
            status["conditions"].append({"type": "DisruptionTarget", "status": "True", "reason": reason})
        meta.update(deletionTimestamp=stamp(second + 30), deletionGracePeriodSeconds=30)
        self.note(second, "update", pod)
        second += dice.pick(2, 9)
        meta.update(deletionTimestamp=stamp(second), deletionGracePeriodSeconds=0)
        self.note(second, "delete", pod)

    def edit(self, pod):
        spec, change = pod["spec"], self.dice.pick("size", "size", "label", "toleration", "deadline")
        if change == "size":
            requests = spec["containers"][0].setdefault("resources", {}).setdefault("requests", {})
            requests["cpu"] = self.dice.pick("50m", "700m", "3")
        elif change == "label":
            pod["metadata"].setdefault("labels", {})["app"] = self.dice.pick("web", "cache", "debug")
        elif change == "toleration":
            spec.setdefault("tolerations", []).append({"operator": "Exists"})
        else:
            spec["activeDeadlineSeconds"] = 400

    def audit_events(self, surroundings=()):
        """What happened before the start shows as one update of each object."""
        earlier = {body["metadata"]["uid"]: body for second, _, body in self.changes if second < 0}
        changes = [*((0, "update", body) for body in [*earlier.values(), *surroundings]),
                   *(change for change in self.changes if change[0] >= 0)]
        return [{"auditID": "x", "verb": verb, "responseStatus": {"code": 200}, "responseObject": body,
                 "stageTimestamp": stamp(second).replace("Z", ".250000Z"),
                 "objectRef": {"resource": f"{body['kind'].lower()}s", "name": body["metadata"]["name"],
                               "namespace": body["metadata"].get("namespace")}} for second, verb, body in changes]

    def audit_log(self, surroundings):
        """The log may show a pod's creation only as it was asked for, before the API server gave it a uid."""
        events = self.audit_events(surroundings)
        for event in events if self.dice.chance(0.3) else ():
            if event["verb"] == "create" and event["responseObject"]["kind"] == "Pod":
                pod = event["requestObject"] = event.pop("responseObject")
                del pod["metadata"]["uid"], pod["spec"]["priority"]
        return {"audit.log": lines(events)}

    def watch_events(self, surroundings):
        """From each kind to its events, of which those at the start add the objects that are there already."""
        events, seen = {}, set()
        for version, event in enumerate(self.audit_events(surroundings), 1):
            body = copy.deepcopy(event["responseObject"])
            body["metadata"]["resourceVersion"] = str(version)
            identity = body["kind"], body["metadata"].get("namespace"), body["metadata"]["name"]
            change = "DELETED" if event["verb"] == "delete" else "MODIFIED" if identity in seen else "ADDED"
            seen.add(identity)
            events.setdefault(body["kind"], []).append({"type": change, "object": body})
        return events

    def watches(self, surroundings):
        return {f"{kind}.json": lines(events) for kind, events in self.watch_events(surroundings).items()}

    def history(self, _):
        events = self.audit_events()
        for body in (event["responseObject"] for event in events):
            body["metadata"].setdefault("ownerReferences", [{"kind": "<none>", "name": "<none>"}])
            for state in body["status"].get("containerStatuses", ()):
                state.setdefault("state", {})
            for container in body["spec"].get("containers", ()):
                container.setdefault("resources", {"requests": {}})
        result = [{"metric": {"__name__": name, **dict(labels)},
                   "values": [[time, str(value)] for time, value in samples]}
                  for (name, labels), samples in scrapes(events, 60).items()]
        return {"history.json": json.dumps({"status": "success", "data": {"resultType": "matrix", "result": result}})}
