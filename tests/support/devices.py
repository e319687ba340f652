"""Objects of dynamic resource allocation, with the names and attributes that NVIDIA's driver publishes."""

from support.objects import dumped_pod, node, pod_spec

API, DRIVER, MIG = "resource.k8s.io/v1", "gpu.nvidia.com", "mig.nvidia.com"
FACTS = f"device.attributes['{DRIVER}']"
A100, H100 = "NVIDIA A100-SXM4-40GB", "NVIDIA H100 80GB HBM3"


def resource(kind, name, spec, **rest):
    return {"apiVersion": API, "kind": kind, "metadata": {"name": name}, "spec": spec, **rest}


def selectors(*expressions):
    return [{"cel": {"expression": expression}} for expression in expressions]


def classes(**gpu_class):
    rule = f"device.driver == '{DRIVER}' && {FACTS}.type == '%s'"
    return [resource("DeviceClass", DRIVER, {"selectors": selectors(rule % "gpu"), **gpu_class}),
            resource("DeviceClass", MIG, {"selectors": selectors(rule % "mig")})]


def device(name, memory, facts, **more):
    attributes = {key: {"string": value} for key, value in {"brand": "Nvidia", **facts}.items()}
    attributes.update(driverVersion={"version": "570.86.15"}, cudaComputeCapability={"version": "8.0.0"})
    return {"name": name, "attributes": attributes, "capacity": {"memory": {"value": memory}}, **more}


def gpus(on, count, product=A100):
    return [device(f"gpu-{i}", "40Gi" if product == A100 else "81559Mi",
                   {"type": "gpu", "productName": product, "uuid": f"GPU-{on}-{i}",
                    "resource.kubernetes.io/pcieRoot": f"pci0000:{i // 2}0"}) for i in range(count)]


def mig_devices(on, card, *profiles):
    return [device(f"gpu-{card}-mig-{profile.replace('.', '')}-{i}", profile.split(".")[1].replace("gb", "G"),
                   {"type": "mig", "productName": A100, "profile": profile, "uuid": f"MIG-{on}-{card}-{i}",
                    "parentUUID": f"GPU-{on}-{card}"}) for i, profile in enumerate(profiles)]


def resource_slice(on, devices, **spec):
    pool = {"name": on, "generation": 1, "resourceSliceCount": 1}
    return resource("ResourceSlice", f"{on}-{DRIVER}",
                    {"driver": DRIVER, "nodeName": on, "pool": pool, "devices": devices, **spec})


def gpu_node(name, count, product=A100, pool="gpu", cpu=32):
    return [node(name, cpu, labels={"cloud.google.com/gke-nodepool": pool}),
            resource_slice(name, gpus(name, count, product))]


def demand(*expressions, of=DRIVER, **more):
    return {"deviceClassName": of, **({"selectors": selectors(*expressions)} if expressions else {}), **more}


def claim_spec(*demands, **more):
    """With several demands, they are the alternatives of one request."""
    body = {"firstAvailable": [{"name": f"choice-{i}", **one} for i, one in enumerate(demands)]} if len(demands) > 1 \
        else {"exactly": demands[0] if demands else demand()}
    return {"devices": {"requests": [{"name": "gpu", **body}], **more}}


def template(name, *demands, **more):
    return resource("ResourceClaimTemplate", name, {"spec": claim_spec(*demands, **more)})


def claim(name, *demands):
    return resource("ResourceClaim", name, claim_spec(*demands))


def allocated(unallocated, on, devices, *pods):
    results = [{"request": "gpu", "driver": DRIVER, "pool": on, "device": name} for name in devices]
    here = {"nodeSelectorTerms": [{"matchFields": [{"key": "metadata.name", "operator": "In", "values": [on]}]}]}
    return {**unallocated, "status": {"allocation": {"devices": {"results": results}, "nodeSelector": here},
                                      "reservedFor": [{"resource": "pods", "name": pod, "uid": pod} for pod in pods]}}


def own(template_name):
    return {"resourceClaims": [{"name": "gpu", "resourceClaimTemplateName": template_name}]}


def shared(claim_name):
    return {"resourceClaims": [{"name": "gpu", "resourceClaimName": claim_name}]}


def new_pod(name, cpu=1, **spec):
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": pod_spec(cpu, **spec)}


def running_pod(name, on, source, devices, owner=None, cpu=1):
    """A dumped pod, and the claim that was made for it from the template `source`."""
    made = allocated(resource("ResourceClaim", f"{name}-gpu-x7k2p", source["spec"]["spec"]), on, devices, name)
    made["metadata"].update(annotations={"resource.kubernetes.io/pod-claim-name": "gpu"},
                            ownerReferences=[{"kind": "Pod", "name": name, "uid": name, "controller": True}])
    return [dumped_pod(name, cpu, on, owner, **own(source["metadata"]["name"])), made]
