"""Writes small audit logs, and rewrites them as GKE and AKS export them."""

import copy
import csv
import io
import itertools
import json
from datetime import datetime, timedelta

from support.program import ProgramTest
from support.recordings import lines

SERIALS = itertools.count(1)


def stamp(second):
    return (datetime(2026, 3, 1, 10) + timedelta(seconds=second)).isoformat(timespec="microseconds") + "Z"


def node(name, cpu=4, labels=None, ready="True", images=(), **spec):
    return {"kind": "Node", "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name, **(labels or {})}},
            "spec": spec,
            "status": {"allocatable": {"cpu": str(cpu), "memory": "8Gi", "pods": "110"},
                       "conditions": [{"type": "Ready", "status": ready}],
                       "images": [{"names": [image], "sizeBytes": size} for image, size in images]}}


def cpu_of(amount):
    return {"requests": {"cpu": str(amount)}}


def pod(name, cpu=1, labels=None, namespace="default", image="app:1", **spec):
    return {"kind": "Pod", "metadata": {"name": name, "namespace": namespace, "labels": labels or {}},
            "spec": {"containers": [{"name": "c", "image": image, "resources": cpu_of(cpu)}], **spec}}


def stored(body, created=0, version=None, **status):
    """The object as the API server returns it."""
    body = copy.deepcopy(body)
    body["metadata"].update(uid=body["metadata"]["name"], creationTimestamp=stamp(created)[:19] + "Z",
                            resourceVersion=str(version or next(SERIALS)))
    body.setdefault("status", {}).update(status)
    return body


def entry(second, verb, path, request=None, response=None, code=200, namespace="default", **more):
    """An audit event. `path` is like pods/web/status?dryRun=All."""
    reference = dict(zip(("resource", "name", "subresource"), path.partition("?")[0].split("/")))
    scope = {} if path.startswith("nodes") else {"namespace": namespace}
    event = {"kind": "Event", "apiVersion": "audit.k8s.io/v1", "auditID": f"id-{next(SERIALS)}",
             "stage": "ResponseComplete", "verb": verb, "objectRef": {**reference, **scope},
             "requestURI": f"/api/v1/{f'namespaces/{namespace}/' if scope else ''}{path}",
             "responseStatus": {"code": code}, "requestObject": request, "responseObject": response,
             "requestReceivedTimestamp": stamp(second), "stageTimestamp": stamp(second), **more}
    return {key: value for key, value in event.items() if value is not None}


def create(second, body, **more):
    return entry(second, "create", body["kind"].lower() + "s", body, code=201,
                 namespace=body["metadata"].get("namespace"), **more)


def bind(second, name, on="a", **more):
    return entry(second, "create", f"pods/{name}/binding", {"kind": "Binding", "target": {"name": on}}, **more)


def run(second, body, on="a"):
    return [create(second, body), bind(second, body["metadata"]["name"], on, namespace=body["metadata"]["namespace"])]


def as_gke(event, cluster="prod"):
    """The event as Cloud Logging has it, or None for a stage that GKE leaves out."""
    reference = event["objectRef"]
    scope = ["namespaces", reference["namespace"]] if "namespace" in reference else []
    method = [reference["resource"], reference.get("subresource"), event["verb"]]
    path = ["core/v1", *scope, *map(reference.get, ("resource", "name", "subresource"))]
    payload = {"@type": "type.googleapis.com/google.cloud.audit.AuditLog", "serviceName": "k8s.io",
               "methodName": ".".join(["io.k8s.core.v1", *filter(None, method)]),
               "authenticationInfo": {"principalEmail": event.get("user", {}).get("username", "")},
               "resourceName": "/".join(filter(None, path)),
               "status": {"code": 0 if event["responseStatus"]["code"] < 300 else 10}}
    for key in ("request", "response"):
        body = json.loads(json.dumps(event.get(key + "Object")), parse_int=float)
        if isinstance(body, dict):
            payload[key] = {"@type": f"core.k8s.io/v1.{body['kind']}" if "kind" in body else "k8s.io/Patch", **body}
    return {"insertId": event["auditID"], "logName": "projects/p/logs/cloudaudit.googleapis.com%2Factivity",
            "operation": {"id": event["auditID"], "first": True, "last": True}, "protoPayload": payload,
            "resource": {"type": "k8s_cluster",
                         "labels": {"cluster_name": cluster, "location": "l", "project_id": "p"}},
            "timestamp": event["requestReceivedTimestamp" if event["verb"] == "create" else "stageTimestamp"]}


def as_resource_log(event):
    return {"category": "kube-audit", "time": event["stageTimestamp"], "resourceId": "/SUBSCRIPTIONS/S/PROD",
            "properties": {"log": json.dumps(event), "stream": "stdout"}}


def as_aks_row(event, encode=lambda value: value):
    """A row of the table AKSAudit. `encode` writes a dynamic value."""
    dynamic = ("objectRef", "responseStatus", "requestObject", "responseObject")
    return {"TimeGenerated": event["stageTimestamp"], "AuditId": event["auditID"], "Stage": event["stage"],
            "Verb": event["verb"], "RequestUri": event["requestURI"], "_ResourceId": "/subscriptions/s/prod",
            "RequestReceivedTime": event["requestReceivedTimestamp"].replace("Z", "0Z"),
            "StageReceivedTime": event["stageTimestamp"].replace("Z", "0Z"),
            **{key[0].upper() + key[1:]: encode(event.get(key)) for key in dynamic}}


def as_csv(rows):
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(name + " [UTC]" * ("Time" in name) for name in rows[0])
    writer.writerows(row.values() for row in rows)
    return "\ufeff" + text.getvalue()


def cloud_exports(events):
    """The log in each form that GKE and AKS export, by a name for the form."""
    entries, records = [as_gke(event) for event in events], [as_resource_log(event) for event in events]
    plain_log = {"category": "kube-scheduler", "properties": {"log": "I0301 10:00:00 scheduler.go:1] started"}}
    rows = [as_aks_row(event, lambda value: json.dumps(value) if value else "None") for event in events]
    diagnostics = [{"TimeGenerated": event["stageTimestamp"], "Category": "kube-audit", "log_s": json.dumps(event)}
                   for event in events]
    return {"gcloud, newest first": json.dumps(entries[::-1], indent=1),
            "Cloud Storage": lines([{"logName": "stdout", "timestamp": stamp(0), "textPayload": "hello"}, *entries]),
            "entries.list": json.dumps({"entries": entries}),
            "storage blob": lines([plain_log, *records]),
            "event hub": lines({"records": records[i:i + 50]} for i in range(0, len(records), 50)),
            "AzureDiagnostics": json.dumps(diagnostics), "AzureDiagnostics as CSV": as_csv(diagnostics),
            "AKSAudit": lines(map(as_aks_row, events)), "AKSAudit from az": json.dumps(rows),
            "AKSAudit as CSV": as_csv(rows),
            "query API": json.dumps({"tables": [{"columns": [{"name": name} for name in rows[0]],
                                                 "rows": [list(row.values()) for row in rows]}]})}


class AuditTest(ProgramTest):
    def log(self, *events, nodes=("a",)):
        """Writes a log of ten minutes, and returns the flag that reads it."""
        joins = [create(0, node(name)) for name in nodes]
        return "--trace", self.write("audit.log", lines([*joins, *events, entry(600, "get", "nodes/a")]))

    def replay(self, *inputs, columns="bound_s"):
        """The columns of each pod, by its name. The warnings are left in `self.warnings`."""
        self.warnings = self.podsim("run", *inputs, "-o", (database := f"{next(SERIALS)}.db")).stderr
        rows = self.query(f"SELECT name, {columns} FROM pods ORDER BY arrived_s", database=database)
        return {name: values[0] if len(values) == 1 else tuple(values) for name, *values in rows}
