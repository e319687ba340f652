"""Small Kubernetes objects, as dictionaries, for tests that build a cluster."""

import json


def node(name, cpu, memory="32Gi", labels=None):
    return {"apiVersion": "v1", "kind": "Node",
            "metadata": {"name": name, "uid": name, "labels": {"kubernetes.io/hostname": name, **(labels or {})}},
            "status": {"allocatable": {"cpu": str(cpu), "memory": memory, "pods": "110"}}}


def pod_spec(cpu, **more):
    return {"containers": [{"name": "c", "image": "app", "resources": {"requests": {"cpu": str(cpu)}}}], **more}


def dumped_pod(name, cpu, on=None, owner=None, **spec):
    """As an API server shows it. `owner` is the name of a ReplicaSet."""
    owners = [{"kind": "ReplicaSet", "name": owner, "uid": owner, "controller": True}] if owner else []
    return {"apiVersion": "v1", "kind": "Pod",
            "metadata": {"name": name, "namespace": "default", "uid": name, "ownerReferences": owners,
                         "labels": {"app": owner or name}},
            "spec": pod_spec(cpu, **({"nodeName": on} if on else {}), **spec)}


def deployment(name, replicas, cpu, **spec):
    labels = {"app": name}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name},
            "spec": {"replicas": replicas, "selector": {"matchLabels": labels},
                     "template": {"metadata": {"labels": labels}, "spec": pod_spec(cpu, **spec)}}}


def job_spec(cpu, duration, **more):
    return {"template": {"metadata": {"annotations": {"podsim/duration": str(duration)}},
                         "spec": pod_spec(cpu, restartPolicy="Never")}, **more}


def job(name, cpu, duration, **more):
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name},
            "spec": job_spec(cpu, duration, **more)}


def cron_job(name, schedule, cpu, duration, **more):
    return {"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": name},
            "spec": {"schedule": schedule, "jobTemplate": {"spec": job_spec(cpu, duration, **more)}}}


def listing(*objects):
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
