"""Reads recordings without podsim, and rewrites them in the other forms that it takes."""

import gzip
import json
from datetime import datetime
from decimal import Decimal

from support.program import ROOT

BUNDLED = ROOT / "traces/recording"
SIZES = {"m": Decimal("0.001"), "Ki": 2**10, "Mi": 2**20, "Gi": 2**30, "G": 10**9}


def documents(path):
    text, decoder, at = gzip.decompress(path.read_bytes()).decode(), json.JSONDecoder(), 0
    while (at := json.decoder.WHITESPACE.match(text, at).end()) < len(text):
        document, at = decoder.raw_decode(text, at)
        yield document


def lines(items):
    return "".join(json.dumps(item) + "\n" for item in items)


def seconds(text):
    return datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp()


def at_request_level(events):
    return [{**{key: value for key, value in event.items() if key != "responseObject"}, "level": "Request"}
            for event in events]


def amount(text):
    suffix = text.lstrip("0123456789.")
    return float(Decimal(text.removesuffix(suffix)) * SIZES.get(suffix, 1))


def resource_series(name, labels, amounts):
    for resource, text in amounts.items():
        yield name, {**labels, "resource": resource.replace(".", "_").replace("/", "_")}, amount(text)


def pod_series(pod):
    meta, spec, status = pod["metadata"], pod["spec"], pod["status"]
    own = {"namespace": meta["namespace"], "pod": meta["name"], "uid": meta["uid"]}
    owner = meta["ownerReferences"][0]
    node = {"node": spec.get("nodeName", "")}
    yield "kube_pod_created", own, seconds(meta["creationTimestamp"])
    yield "kube_pod_info", {**own, **node, "priority_class": spec.get("priorityClassName", ""),
                            "created_by_kind": owner["kind"], "created_by_name": owner["name"]}, 1
    for container in spec["containers"]:
        yield from resource_series("kube_pod_container_resource_requests",
                                   {**own, **node, "container": container["name"]}, container["resources"]["requests"])
    for phase in ("Pending", "Running", "Succeeded", "Failed"):
        yield "kube_pod_status_phase", {**own, "phase": phase}, int(status["phase"] == phase)
    for condition in status.get("conditions", []):
        if (condition["type"], condition["status"]) == ("PodScheduled", "True"):
            yield "kube_pod_status_scheduled_time", own, seconds(condition["lastTransitionTime"])
        if condition["type"] == "DisruptionTarget":
            yield "kube_pod_status_disruption_reason", {**own, "reason": condition["reason"]}, 1
    for state in status.get("containerStatuses", []):
        if "terminated" in state["state"]:
            yield "kube_pod_completion_time", own, seconds(state["state"]["terminated"]["finishedAt"])
    if "deletionTimestamp" in meta:
        yield "kube_pod_deletion_timestamp", own, seconds(meta["deletionTimestamp"])


def node_series(node):
    own = {"node": node["metadata"]["name"]}
    ready = all(c["status"] == "True" for c in node["status"].get("conditions", []) if c["type"] == "Ready")
    yield "kube_node_created", own, seconds(node["metadata"]["creationTimestamp"])
    yield "kube_node_spec_unschedulable", own, int(node["spec"].get("unschedulable", False))
    yield "kube_node_status_condition", {**own, "condition": "Ready", "status": "true"}, int(ready)
    yield from resource_series("kube_node_status_allocatable", own, node["status"]["allocatable"])
    for taint in node["spec"].get("taints", []):
        yield "kube_node_spec_taint", {**own, "key": taint["key"], "effect": taint["effect"]}, 1


def scrapes(events, interval):
    """What kube-state-metrics would have shown, from an audit log: {(name, labels): [(time, value)]}."""
    events = sorted((event for event in events if event["responseStatus"]["code"] < 300),
                    key=lambda event: event["stageTimestamp"])
    objects, series, at = {}, {}, 0
    first, last = (int(seconds(events[i]["stageTimestamp"])) for i in (0, -1))
    for time in range(first - interval, last + 2 * interval, interval):
        while at < len(events) and seconds(events[at]["stageTimestamp"]) <= time:
            event, at = events[at], at + 1
            reference, body = event["objectRef"], event["responseObject"]
            key = reference["resource"], reference.get("name") or body["metadata"]["name"]
            if reference.get("subresource") == "binding" and key in objects:
                objects[key]["spec"]["nodeName"] = event["requestObject"]["target"]["name"]
            elif body["metadata"].get("deletionGracePeriodSeconds") == 0 or (
                    event["verb"] == "delete" and "deletionTimestamp" not in body["metadata"]):
                objects.pop(key, None)
            elif body["kind"] != "Status":
                objects[key] = json.loads(json.dumps(body))
        for (resource, _), body in objects.items():
            for name, labels, value in (pod_series if resource == "pods" else node_series)(body):
                labels = tuple((key, text) for key, text in labels.items() if text)
                series.setdefault((name, labels), []).append((time, value))
    return series


def open_metrics(series):
    rows = [name + "{" + ",".join(f'{key}="{text}"' for key, text in labels) + f"}} {value} {time}"
            for (name, labels), samples in sorted(series.items()) for time, value in samples]
    return "\n".join([*rows, "# EOF", ""])


def watch_of(objects):
    """The events of a watch that begins with these objects."""
    return [{"type": "ADDED", "object": {**body, "metadata": {**body["metadata"], "resourceVersion": str(version)}}}
            for version, body in enumerate(objects, 1)]
