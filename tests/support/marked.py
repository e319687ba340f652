"""Objects of every kind that podsim reads, with a marked word in every field that takes text.

NAME marks text that podsim needs, which only --anonymize hides. SECRET marks text that it has no use for.
"""

from support.random_objects import PREFERRED, REQUIRED, stamp

NAME, SECRET = "marigold", "hunter2"
NAMESPACE, NODE, KIND = f"{NAME}-space", f"{NAME}-node", f"{NAME.title()}Cluster"
LABELS = {NAME: NAME, f"{NAME}.test/{NAME}": f"{NAME}_{NAME}.{NAME}", f"node.kubernetes.io/{NAME}": NAME,
          f"app.kubernetes.io/{NAME}": NAME, f"podsim/{NAME}": NAME, "kubernetes.io/hostname": NODE}
EXPRESSIONS = [{"key": f"topology.kubernetes.io/{NAME}", "operator": "NotIn", "values": [NAME]}]
SELECTOR = {"matchLabels": {NAME: NAME}, "matchExpressions": EXPRESSIONS}
NODE_TERM = {"matchExpressions": EXPRESSIONS}
AMOUNTS = {"cpu": "1", "memory": "1Gi", f"{NAME}.test/{NAME}": "1"}
AMPLE = {"cpu": "900", "memory": "900Gi", f"{NAME}.test/{NAME}": "900"}
TOLERATIONS = [{"key": NAME, "value": NAME, "effect": "NoSchedule"}]
CONDITIONS = [{"type": "Ready", "status": "True", "message": SECRET, "lastTransitionTime": stamp(0)}]
REFERENCE = {"name": SECRET}
DISKS = {"awsElasticBlockStore": {"volumeID": NAME, "fsType": SECRET},
         "gcePersistentDisk": {"pdName": NAME, "fsType": SECRET},
         "azureDisk": {"diskURI": f"https://{NAME}.test/{NAME}", "diskName": SECRET},
         "cinder": {"volumeID": NAME, "secretRef": REFERENCE}, "portworxVolume": {"volumeID": NAME, "fsType": SECRET}}


def metadata(name, namespace=NAMESPACE, labels=None, notes=(), **more):
    """Only some kinds have labels that podsim reads."""
    return {"name": name, **({"namespace": namespace} if namespace else {}), "uid": f"{NAME}-{name}",
            "labels": labels or {SECRET: SECRET}, "finalizers": [SECRET], "selfLink": SECRET,
            "creationTimestamp": stamp(0),
            "annotations": {SECRET: SECRET, f"kubernetes.io/{SECRET}": f'{{"password": "{SECRET}"}}\n"]',
                            **dict(notes)},
            "managedFields": [{"manager": SECRET, "time": stamp(0), "fieldsV1": {f"f:{SECRET}": {}}}], **more}


def marked(kind, name=NAME, version="v1", meta=None, **rest):
    return {"apiVersion": version, "kind": kind, "metadata": meta or metadata(name), SECRET: SECRET, **rest}


def owner(kind, name):
    return [{"apiVersion": f"{SECRET}.test/v1", "kind": kind, "name": name, "uid": NAME, "controller": True}]


def claim_spec():
    return {"accessModes": ["ReadWriteOnce"], "storageClassName": NAME, "volumeAttributesClassName": NAME,
            "selector": SELECTOR, "resources": {"requests": {"storage": "1Gi"}},
            "dataSource": {"kind": SECRET, **REFERENCE}}


def container():
    probe = {"httpGet": {"path": f"/{SECRET}", "host": SECRET, "httpHeaders": [{"name": SECRET, "value": SECRET}]}}
    return {"name": NAME, "image": f"{NAME}.test:5000/{NAME}:{NAME}", "command": [SECRET],
            "args": ['--key="]' + SECRET],
            "workingDir": SECRET, "env": [{"name": SECRET, "value": SECRET}], "envFrom": [{"secretRef": REFERENCE}],
            "ports": [{"name": SECRET, "containerPort": 80, "hostIP": NAME}], "livenessProbe": probe,
            "lifecycle": {"preStop": {"exec": {"command": [SECRET]}}},
            "volumeMounts": [{"name": SECRET, "mountPath": SECRET}],
            "resources": {"requests": AMOUNTS, "limits": AMOUNTS, "claims": [REFERENCE]}}


def volumes():
    sources = {**DISKS, "persistentVolumeClaim": {"claimName": NAME}, "hostPath": {"path": SECRET}, "emptyDir": {},
               "ephemeral": {"volumeClaimTemplate": {"metadata": {"labels": {SECRET: SECRET},
                                                                  "annotations": {SECRET: SECRET}},
                                                     "spec": claim_spec()}},
               "iscsi": {"iqn": NAME, "targetPortal": SECRET, "portals": [SECRET], "secretRef": REFERENCE},
               "rbd": {"image": NAME, "pool": NAME, "monitors": [NAME], "user": SECRET, "keyring": SECRET},
               "flexVolume": {"driver": SECRET, "options": {SECRET: SECRET}}, "secret": {"secretName": SECRET},
               "csi": {"driver": SECRET, "volumeAttributes": {SECRET: SECRET}}, "gitRepo": {"repository": SECRET}}
    return [{"name": f"{NAME}-{number}", key: source} for number, (key, source) in enumerate(sources.items())]


def template():
    term = {"labelSelector": SELECTOR, "namespaceSelector": SELECTOR, "namespaces": [NAME], "topologyKey": NAME,
            "matchLabelKeys": [f"{NAME}-a"], "mismatchLabelKeys": [f"{NAME}-b"]}
    notes = {SECRET: SECRET, "descheduler.alpha.kubernetes.io/evict": SECRET, "scheduling.k8s.io/group-name": NAME,
             "scheduling.volcano.sh/group-name": NAME, "scheduling.volcano.sh/queue-name": NAME,
             "cluster-autoscaler.kubernetes.io/safe-to-evict": NAME}
    return {"metadata": {"labels": LABELS, "annotations": notes}, "spec": {
        "containers": [container()], "initContainers": [container()], "ephemeralContainers": [{"name": SECRET}],
        "volumes": volumes(), "nodeSelector": {NAME: NAME}, "tolerations": TOLERATIONS, "priorityClassName": NAME,
        "runtimeClassName": NAME, "schedulerName": NAME, "serviceAccountName": SECRET, "hostname": SECRET,
        "imagePullSecrets": [REFERENCE], "hostAliases": [{"ip": SECRET}], "dnsConfig": {"searches": [SECRET]},
        "resourceClaims": [{"name": NAME, "resourceClaimName": NAME}],
        "affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [NODE_TERM]},
                                      PREFERRED: [{"weight": 1, "preference": NODE_TERM}]},
                     "podAffinity": {PREFERRED: [{"weight": 1, "podAffinityTerm": term}]},
                     "podAntiAffinity": {REQUIRED: [term]}},
        "topologySpreadConstraints": [{"maxSkew": 1, "topologyKey": NAME, "whenUnsatisfiable": "ScheduleAnyway",
                                       "labelSelector": SELECTOR, "matchLabelKeys": [f"{NAME}-a"]}]}}


def pod(name, kind, notes=(), spec=(), **status):
    body = template()
    state = {"name": NAME, "imageID": SECRET, "containerID": SECRET, "resources": {"requests": AMOUNTS},
             "state": {"terminated": {"message": SECRET, "reason": SECRET, "finishedAt": stamp(9)}}}
    meta = metadata(name, labels=LABELS, notes={**body["metadata"]["annotations"], **dict(notes)}, generateName=NAME,
                    ownerReferences=owner(kind, NAME))
    return marked("Pod", meta=meta, spec={**body["spec"], "priority": 5, **dict(spec)}, status={
        "startTime": stamp(1), "podIP": SECRET, "message": SECRET, "conditions": CONDITIONS,
        "containerStatuses": [state], **status})


def pods():
    yield pod(f"{NAME}-custom", KIND, spec={"nodeName": NODE}, phase="Running")
    yield pod(f"{NAME}-static", "Node", {"kubernetes.io/config.mirror": SECRET}, {"nodeName": NODE})
    yield pod(f"{NAME}-daemon", "DaemonSet", spec={"nodeName": NODE})
    yield pod(f"{NAME}-gated", "ReplicaSet", spec={"schedulingGates": [REFERENCE]}, nominatedNodeName=NODE)
    yield pod(f"{NAME}-done", "Job", spec={"nodeName": NODE}, phase="Succeeded")


def node():
    avoided = f'{{"preferAvoidPods": [{{"reason": "{SECRET}", "podSignature": {{"podController": ' \
              f'{{"kind": "{KIND}", "uid": "{NAME}", "name": "{SECRET}"}}}}}}]}}'
    return marked("Node", meta=metadata(NODE, None, LABELS, {"scheduler.alpha.kubernetes.io/preferAvoidPods": avoided}),
                  spec={"providerID": SECRET, "podCIDR": SECRET, "taints": TOLERATIONS},
                  status={"allocatable": {**AMPLE, "pods": "99"}, "conditions": CONDITIONS,
                          "addresses": [{"address": SECRET}],
                          "images": [{"names": [f"{NAME}.test/{NAME}@sha256:{NAME}"], "sizeBytes": 5}],
                          "nodeInfo": {"machineID": SECRET, "kubeletVersion": "v1.34.3"}, "volumesInUse": [SECRET]})


def workloads():
    replicas = {"selector": SELECTOR, "template": template()}
    job = {"template": template(), "managedBy": SECRET, "podFailurePolicy": {"rules": [
        {"action": "Ignore", "onExitCodes": {"containerName": SECRET}, "onPodConditions": [{"type": NAME}]}]}}
    yield marked("Deployment", version="apps/v1", spec=replicas, status={"conditions": CONDITIONS})
    yield marked("ReplicaSet", version=f"apps/{SECRET}", meta=metadata(NAME, ownerReferences=owner(KIND, NAME)),
                 spec=replicas)
    yield marked("ReplicationController", spec={**replicas, "selector": {NAME: NAME}})
    yield marked("StatefulSet", version="apps/v1", status={"updateRevision": NAME, "currentRevision": SECRET}, spec={
        **replicas, "serviceName": SECRET,
        "volumeClaimTemplates": [{"metadata": metadata(NAME), "spec": claim_spec()}]})
    yield marked("DaemonSet", version="apps/v1", spec=replicas)
    yield marked("Job", version="batch/v1", spec=job, status={"conditions": [{"type": NAME, "reason": SECRET}]})
    yield marked("CronJob", f"{NAME}-cron", "batch/v1",
                 spec={"schedule": "* * * * *", "jobTemplate": {"metadata": metadata(SECRET), "spec": job}})
    yield marked("PodTemplate", template=template())


def policies():
    target = {"metric": {"name": NAME, "selector": {"matchLabels": {SECRET: SECRET}}},
              "target": {"type": "AverageValue", "averageValue": "1"}}
    yield marked("Namespace", meta=metadata(NAMESPACE, None, LABELS), spec={"finalizers": [SECRET]})
    yield marked("Service", spec={"selector": {NAME: NAME}, "externalName": SECRET, "ports": [{"name": SECRET}]},
                 status={"loadBalancer": {"ingress": [{"hostname": SECRET}]}})
    yield marked("PodDisruptionBudget", version="policy/v1", spec={"selector": SELECTOR, "minAvailable": 1},
                 status={"disruptedPods": {NAME: stamp(0)}, "conditions": CONDITIONS})
    yield marked("HorizontalPodAutoscaler", version="autoscaling/v2", spec={
        "scaleTargetRef": {"apiVersion": SECRET, "kind": KIND, "name": NAME}, "maxReplicas": 3, "metrics": [
            {"type": "External", "external": target}, {"type": "Pods", "pods": target},
            {"type": "Object", "object": {**target, "describedObject": {"kind": SECRET, **REFERENCE}}},
            {"type": "ContainerResource",
             "containerResource": {"name": "cpu", "container": NAME, "target": target["target"]}}]})
    yield marked("PriorityClass", version="scheduling.k8s.io/v1", meta=metadata(NAME, None), value=5,
                 description=SECRET)
    yield marked("RuntimeClass", version="node.k8s.io/v1", meta=metadata(NAME, None), handler=SECRET,
                 overhead={"podFixed": AMOUNTS}, scheduling={"nodeSelector": {NAME: NAME}, "tolerations": TOLERATIONS})
    yield marked("LimitRange", spec={"limits": [{"type": NAME, "max": AMPLE, "maxLimitRequestRatio": AMPLE}]})
    yield marked("ResourceQuota", status={"used": AMPLE, "hard": {SECRET: "1"}}, spec={
        "hard": {f"requests.{NAME}.test/{NAME}": "900", f"count/{NAME}s.{NAME}.test": "1"},
        "scopeSelector": {"matchExpressions": [{"scopeName": "PriorityClass", "operator": "In", "values": [NAME]}]}})
    yield marked("ElasticQuota", version="scheduling.x-k8s.io/v1alpha1", spec={"min": AMOUNTS, "max": AMPLE})
    yield marked("Queue", version="scheduling.volcano.sh/v1beta1", meta=metadata(NAME, None),
                 spec={"capability": AMPLE, "guarantee": {"resource": AMOUNTS}, "parent": SECRET})
    yield marked("PodGroup", version="scheduling.volcano.sh/v1beta1",
                 spec={"minResources": AMOUNTS, "queue": NAME, "priorityClassName": NAME, "minTaskMember": {SECRET: 1}})


def storage():
    version, old_class = "storage.k8s.io/v1", {"volume.beta.kubernetes.io/storage-class": NAME}
    notes = {**old_class, "volume.kubernetes.io/selected-node": NODE, "pv.kubernetes.io/bind-completed": SECRET}
    yield marked("PersistentVolumeClaim", meta=metadata(NAME, notes=notes), spec={**claim_spec(), "volumeName": NAME})
    yield marked("PersistentVolume", meta=metadata(NAME, None, LABELS, old_class), status={"message": SECRET}, spec={
        **DISKS, "capacity": {"storage": "1Gi"}, "mountOptions": [SECRET], "nfs": {"server": SECRET},
        "claimRef": {"namespace": NAMESPACE, "name": NAME, "uid": SECRET, "kind": SECRET},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [NODE_TERM]}},
        "csi": {"driver": NAME, "volumeHandle": NAME, "volumeAttributes": {SECRET: SECRET},
                "nodeStageSecretRef": REFERENCE}})
    yield marked("StorageClass", version=version, meta=metadata(NAME, None), provisioner=NAME,
                 parameters={SECRET: SECRET},
                 allowedTopologies=[{"matchLabelExpressions": [{"key": NAME, "values": [NAME]}]}])
    yield marked("CSINode", version=version,
                 meta=metadata(NODE, None, notes={"storage.alpha.kubernetes.io/migrated-plugins": NAME}),
                 spec={"drivers": [{"name": NAME, "nodeID": SECRET, "topologyKeys": [SECRET],
                                    "allocatable": {"count": 9}}]})
    yield marked("CSIDriver", version=version, meta=metadata(NAME, None),
                 spec={"storageCapacity": True, "tokenRequests": [{"audience": SECRET}]})
    yield marked("CSIStorageCapacity", version=version, storageClassName=NAME, nodeTopology=SELECTOR, capacity="1Gi")
    yield marked("VolumeAttachment", version=version, meta=metadata(NAME, None), spec={
        "attacher": SECRET, "nodeName": NODE,
        "source": {"persistentVolumeName": NAME, "inlineVolumeSpec": {"csi": {"volumeAttributes": {SECRET: SECRET}}}}})


def devices():
    version, driver, counters = "resource.k8s.io/v1", f"{NAME}.test", {NAME: {"value": "1"}}
    selectors = [{"cel": {"expression": f"device.attributes['{driver}'].{NAME} == '{NAME}'"}}]
    config = [{"opaque": {"driver": SECRET, "parameters": {SECRET: SECRET}}}]
    demand = {"deviceClassName": NAME, "selectors": selectors, "tolerations": TOLERATIONS}
    claim = {"devices": {"config": config, "constraints": [{"requests": [NAME], "matchAttribute": f"{driver}/{NAME}"}],
                         "requests": [{"name": NAME, "firstAvailable": [{"name": NAME, **demand}]}]}}
    result = {"request": f"{NAME}/{NAME}", "driver": driver, "pool": NAME, "device": NAME, "shareID": SECRET}
    yield marked("DeviceClass", version=version, meta=metadata(NAME, None),
                 spec={"selectors": selectors, "config": config, "extendedResourceName": f"{driver}/{NAME}-device"})
    yield marked("ResourceSlice", version=version, meta=metadata(NAME, None), spec={
        "driver": driver, "pool": {"name": NAME}, "nodeName": NODE,
        "sharedCounters": [{"name": NAME, "counters": counters}],
        "devices": [{"name": NAME, "attributes": {NAME: {"string": NAME}}, "capacity": counters, "taints": TOLERATIONS,
                     "consumesCounters": [{"counterSet": NAME, "counters": counters}], "bindingConditions": [SECRET]}]})
    yield marked("ResourceClaimTemplate", version=version, spec={"metadata": metadata(SECRET), "spec": claim})
    yield marked("ResourceClaim", version=version, spec=claim, status={
        "allocation": {"devices": {"results": [result], "config": config}}, "devices": [{"data": {SECRET: SECRET}}],
        "reservedFor": [{"resource": "pods", "name": f"{NAME}-custom", "uid": SECRET}]})
    yield marked("DeviceTaintRule", version="resource.k8s.io/v1alpha3", meta=metadata(NAME, None),
                 spec={"deviceSelector": {"driver": driver, "pool": NAME, "device": NAME}, "taint": TOLERATIONS[0]})


def marked_objects():
    return [node(), *pods(), *workloads(), *policies(), *storage(), *devices()]


MARKED_TRACE = f"""\
time,event,name,namespace,template,zone,gpu_models,group,queue,after,node,input_nodes,cpu,duration,{SECRET}
0,node-join,{NAME}-joined,,{NODE},{NAME},{NAME},,,,,,,,{SECRET}
1,pod,{NAME}-1,{NAMESPACE},PodTemplate/{NAME},,,,,,,,1,5,{SECRET}
1,pod,{NAME}-2,{NAMESPACE},Deployment/{NAME},{NAME},{NAME},{NAME},{NAME},,,,1,5,{SECRET}
2,pod,{NAME}-3,{NAMESPACE},,,,,,{NAME}-1 {NAME}-2,{NODE},{NODE}|{NAME}-joined,1,5,{SECRET}
3,pod-delete,{NAME}-3,{NAMESPACE},,,,,,,,,,,{SECRET}
4,node-drain,{NODE},,,,,,,,,,,,{SECRET}
"""
